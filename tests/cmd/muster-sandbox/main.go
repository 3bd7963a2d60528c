// Command muster-sandbox runs a throw-away Kubernetes cluster with Muster in it, on loopback.
// docs/sandbox.md is its manual.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/tests/sandbox/boot"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	var config boot.Config
	command := &cobra.Command{
		Use:   "muster-sandbox --dir DIR",
		Short: "Run a throw-away Kubernetes cluster with Muster in it",
		Long: `Run a throw-away Kubernetes cluster with Muster and the Kubeflow operators in it, on loopback.

When all is ready, DIR/env appears: a shell file that exports KUBECONFIG and MUSTER_NATS_URL.
Each part writes DIR/NAME.log and DIR/NAME.pid. SIGTERM or Ctrl-C stops everything.`,
		Args:              cobra.NoArgs,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if config.Dir == "" {
				return errors.New("--dir is required")
			}
			if config.Nodes < 0 {
				return errors.New("--nodes cannot be negative")
			}
			if config.Bare && len(config.TopologyLabels) > 0 {
				return errors.New("--topology-labels is for the allocator, which --bare does not start")
			}
			if config.Self, err = os.Executable(); err != nil {
				return err
			}
			if config.Muster == "" {
				config.Muster = filepath.Join(filepath.Dir(config.Self), "muster")
			}
			return boot.Run(command.Context(), config)
		},
	}
	flags := command.Flags()
	flags.StringVar(&config.Dir, "dir", "", "directory for the sandbox's files; an earlier sandbox's data in it is discarded")
	flags.IntVar(&config.Nodes, "nodes", 0, "simulated nodes, with 8 GPUs each")
	flags.BoolVar(&config.Bare, "bare", false, "start only Kubernetes and the CRDs: no operators, NATS or Muster")
	flags.BoolVar(&config.ClaimControllers, "claim-controllers", false, "also run the volume binder, and the controllers that make ephemeral claims and ResourceClaims")
	flags.StringSliceVar(&config.TopologyLabels, "topology-labels", nil, "node `labels`, widest first, that describe the network to the allocator")
	flags.StringVar(&config.Muster, "muster", "", "the muster binary (default: the one beside this program)")
	command.AddCommand(schedulerCommand())
	command.AddCommand(partCommands()...)
	return command
}
