package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/kube"
)

// operate makes a command that acts on an installation of Muster through Kubernetes alone.
func operate(command *cobra.Command, act func(clients *kube.Clients, namespace string) error) *cobra.Command {
	return operateOn(newClusterFlags(command), command, act)
}

func operateOn(cluster *clusterFlags, command *cobra.Command, act func(clients *kube.Clients, namespace string) error) *cobra.Command {
	given := command.Flags().StringP("namespace", "n", "", "Muster's namespace (default the one that has its leases)")
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		config, err := cluster.load()
		if err != nil {
			return err
		}
		clients, err := kube.NewClients(config)
		if err != nil {
			return err
		}
		namespace := *given
		if namespace == "" {
			if namespace, err = findNamespace(command.Context(), clients); err != nil {
				return err
			}
		}
		return act(clients, namespace)
	}
	return command
}

func findNamespace(ctx context.Context, clients *kube.Clients) (string, error) {
	leases, err := election.FindLeases(ctx, clients, events.Watcher)
	switch {
	case err != nil:
		return "", err
	case len(leases) > 1:
		return "", fmt.Errorf("both %s and %s have Muster's leases; give --namespace", leases[0].Namespace, leases[1].Namespace)
	case len(leases) == 1:
		return leases[0].Namespace, nil
	}
	return metav1.NamespaceSystem, nil
}
