package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/internal/cleanup"
	"github.com/muster-scheduler/muster/shared/kube"
)

func cleanupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cleanup", Short: "Remove what a stopped Muster has left in the cluster",
		Long: "Once Muster has stopped, delete its webhooks, their certificates, its leases, its pause switch and its\n" +
			"stand-in pods, and start the MPI launchers that it held. Jobs, PodGroups, Queues and CRDs stay.",
	}
	patience := command.Flags().Duration("wait", 2*time.Minute, "how long to wait for Muster to stop")
	return operate(command, func(clients *kube.Clients, namespace string) error {
		c := cleanup.Cleanup{Kube: clients, Namespace: namespace, Services: serviceNames(), Patience: *patience, Out: command.OutOrStdout()}
		return c.Run(command.Context())
	})
}
