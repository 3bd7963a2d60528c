package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/tests/sandbox/upstream"
)

func schedulerCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "kube-scheduler [kube-scheduler's flags]",
		Short:              "Run the upstream scheduler against KUBECONFIG, with native gangs and 2,000 QPS",
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, flags []string) error {
			kubeconfig := os.Getenv("KUBECONFIG")
			if kubeconfig == "" {
				return errors.New("KUBECONFIG is not set")
			}
			return upstream.RunScheduler(kubeconfig, emulated(), flags)
		},
	}
}
