package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/deploy/crds"
)

func installCRDsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "install-crds", Short: "Install the CRDs that the cluster lacks, and change none that it has", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := loadKubeconfig()
			if err != nil {
				return err
			}
			installed, err := crds.Install(command.Context(), config)
			for _, name := range installed {
				fmt.Fprintln(command.OutOrStdout(), "Installed", name)
			}
			if err == nil && len(installed) == 0 {
				fmt.Fprintln(command.OutOrStdout(), "The cluster has every CRD already.")
			}
			return err
		},
	}
}
