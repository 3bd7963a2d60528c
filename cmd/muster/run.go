package main

import (
	"fmt"
	"log/slog"

	"github.com/cespare/xxhash/v2"
	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/shared/natsserver"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run", Short: "Run every service in one process, on an embedded NATS", Args: cobra.NoArgs,
		Long: "Run every service in one process, on an embedded NATS.\n\nThe cluster is the one of KUBECONFIG, and needs Volcano's CRDs.",
	}
	p := newProcess(command.Flags(), catalogue...)
	dataDir := command.Flags().String("data-dir", "", "`directory` of the log (default one for each cluster, in the user's cache directory)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		clients, err := connectKubernetes()
		if err != nil {
			return err
		}
		dir, err := dataDirOrDefault(*dataDir)
		if err != nil {
			return err
		}
		server, err := natsserver.StartPrivate(dir)
		if err != nil {
			return err
		}
		defer server.Stop()
		slog.Info("Keeping the log", "directory", dir)
		conn, err := server.Connect()
		if err != nil {
			return err
		}
		defer conn.Close()
		// The directory's lock proves that the last process to use it is dead, so its leases need not be waited out.
		return p.run(command.Context(), "run", clients, conn, fmt.Sprintf("%x", xxhash.Sum64String(dir)))
	}
	return command
}
