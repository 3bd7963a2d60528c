package main

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/muster-scheduler/muster/shared/natsserver"
)

func natsCommand() *cobra.Command {
	command := &cobra.Command{Use: "nats", Short: "Run a NATS server for the log, alone or in a cluster", Args: cobra.NoArgs}
	var options natsserver.Options
	var maxSize resource.QuantityValue
	flags := command.Flags()
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:4222", "`address` for clients")
	flags.StringVar(&options.DataDir, "data-dir", "muster-data", "`directory` of the log")
	flags.StringVar(&options.Certificates, "certificates", "", "`directory` of the server's, from \"muster credentials\" (default none: anybody may read and write)")
	flags.BoolVar(&options.SyncAlways, "sync-always", false, "put each message on disk before it is acknowledged")
	flags.Var(&maxSize, "max-size", "the most that the log may take, such as 10Gi; 0 is three quarters of the free disk")
	flags.StringSliceVar(&options.Peers, "peers", nil, "the cluster `addresses` of all servers of a cluster, this one too")
	flags.StringVar(&options.ClusterListen, "cluster-listen", "127.0.0.1:6222", "`address` for peers")
	flags.StringVar(&options.Name, "name", "", "the server's lasting name in a cluster")
	healthListen := flags.String("health-listen", "", "`address` that serves /healthz, /readyz and /metrics (default none)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		options.MaxBytes = maxSize.Value()
		server, err := natsserver.Start(options)
		if err != nil {
			return err
		}
		defer server.Stop()
		slog.Info("Serving NATS", "url", server.URL(), "directory", options.DataDir)
		return watchOver(command.Context(), server, *healthListen)
	}
	command.AddCommand(&cobra.Command{
		Use: "accounts", Short: "Print the users and their permissions, for the configuration of a NATS of your own", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			accounts, err := natsserver.Accounts()
			if err == nil {
				_, err = fmt.Fprint(command.OutOrStdout(), accounts)
			}
			return err
		},
	})
	return command
}

func watchOver(ctx context.Context, server *natsserver.Server, healthListen string) error {
	if healthListen == "" {
		<-ctx.Done()
		return nil
	}
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(server.Metrics()...)
	return serveHealth(ctx, healthListen, server.Ready, promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
}
