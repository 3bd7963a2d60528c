package main

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

func serveHealth(ctx context.Context, address string, ready func() bool) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			http.Error(w, "not caught up with the log, or no leader yet", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Addr: address, Handler: routes, ReadTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); ctx.Err() == nil {
		return fmt.Errorf("serving health checks: %w", err)
	}
	return nil
}
