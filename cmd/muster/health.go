package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/muster-scheduler/muster/shared/runner"
	"github.com/muster-scheduler/muster/shared/telemetry"
)

// startMonitor returns nil if nothing will scrape the process and the environment asks for no traces.
func startMonitor(ctx context.Context, name string, r *runner.Runner, scraped bool) *telemetry.Monitor {
	process := telemetry.Process{Name: "muster-" + name, Version: r.Version, Identity: r.Identity, Ready: r.Ready, Faults: r.Faults}
	for _, service := range r.Services {
		process.Services = append(process.Services, service.Name)
	}
	exporter := telemetry.NewExporter(ctx)
	if exporter == nil && !scraped {
		return nil
	}
	return telemetry.NewMonitor(ctx, process, exporter)
}

func serveHealth(ctx context.Context, address string, ready func() error, metrics http.Handler) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})
	routes.Handle("GET /metrics", metrics)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("serving health checks: %w", err)
	}
	slog.Info("Serving health checks and metrics", "address", listener.Addr())
	return serveHTTP(ctx, listener, routes)
}

// serveHTTP returns nil when the context ends.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); ctx.Err() == nil {
		return fmt.Errorf("serving %s: %w", listener.Addr(), err)
	}
	return nil
}
