package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/kube"
)

func pauseCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "pause", Short: "Stop all of Muster's writes to the cluster",
		Long: "Stop all of Muster's writes to the cluster, until \"muster resume\". Running pods are left alone.\n\n" +
			"The switch is the ConfigMap " + interlock.PauseName + ", so it works without NATS and outlasts restarts.",
	}
	why := command.Flags().String("reason", "", "`text` to show to whoever wonders why nothing starts")
	return operate(command, func(clients *kube.Clients, namespace string) error {
		if err := interlock.Pause(command.Context(), clients, namespace, *why); err != nil {
			return err
		}
		leases, err := election.FindLeases(command.Context(), clients, events.Watcher)
		if err == nil && len(leases) > 0 && !slices.ContainsFunc(leases, func(lease coordinationv1.Lease) bool { return lease.Namespace == namespace }) {
			return fmt.Errorf("the switch is set in the namespace %s, but Muster's leases are in %s, so it is not paused", namespace, leases[0].Namespace)
		}
		_, err = fmt.Fprintf(command.OutOrStdout(), "Paused the Muster in the namespace %s.\n", namespace)
		return err
	})
}

func resumeCommand() *cobra.Command {
	command := &cobra.Command{Use: "resume", Short: "End a pause"}
	return operate(command, func(clients *kube.Clients, namespace string) error {
		if err := interlock.Resume(command.Context(), clients, namespace); err != nil {
			return err
		}
		status, err := interlock.Inspect(command.Context(), clients, namespace)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(command.OutOrStdout(), strings.TrimSpace("The Muster in the namespace "+namespace+" is not paused. "+status.Why()))
		return err
	})
}
