package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

// running is the sandbox whose env file the shell has loaded.
func running() sandbox.Env { return sandbox.Env{FrontKubeconfig: os.Getenv(sandbox.FrontVariable)} }

func slowCommand() *cobra.Command {
	var conditions front.Conditions
	command := &cobra.Command{
		Use:   "slow",
		Short: "Change how slow a running sandbox's API server is; with no flag, make it fast",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return running().Slow(command.Context(), conditions) },
	}
	command.Flags().AddFlagSet(conditions.Flags())
	return command
}

func stallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stall DURATION",
		Short: "Begin a stall of a running sandbox's API server; 0 ends one",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			length, err := time.ParseDuration(args[0])
			if err != nil {
				return err
			}
			return running().Stall(command.Context(), length)
		},
	}
}
