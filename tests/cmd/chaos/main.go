// Command chaos breaks Muster again and again while jobs run, and checks that it keeps its promises. It needs Docker.
package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/tests/chaos"
)

func main() {
	options := chaos.Options{Out: os.Stdout}
	command := &cobra.Command{
		Use: "chaos", Short: "Break Muster again and again while jobs run, and check its promises", Args: cobra.NoArgs, SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			fmt.Printf("The seed is %d.\n", options.Seed)
			return withLogs(&options.Dir, func() error { return chaos.Run(command.Context(), options) })
		},
	}
	flags := command.Flags()
	flags.IntVar(&options.Faults, "faults", 200, "how many faults to inject")
	flags.IntVar(&options.Jobs, "jobs", 1000, "how many jobs to run meanwhile")
	flags.StringSliceVar(&options.Only, "only", nil, "`faults` to choose from, among "+strings.Join(chaos.FaultNames(), ", "))
	flags.Uint64Var(&options.Seed, "seed", rand.Uint64N(1e6), "fixes the faults, their targets and the jobs")
	command.PersistentFlags().StringVar(&options.Dir, "dir", "", "`directory` for the logs (default a temporary one, kept on failure)")
	command.AddCommand(soakCommand(&options.Dir), podCommand())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func soakCommand(dir *string) *cobra.Command {
	command := &cobra.Command{Use: "soak", Short: "Let many jobs come and go, and check that Muster does not grow", Args: cobra.NoArgs}
	jobs := command.Flags().Int("jobs", 20_000, "how many jobs to run")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return withLogs(dir, func() error { return chaos.Soak(command.Context(), *dir, *jobs, os.Stdout) })
	}
	return command
}

func podCommand() *cobra.Command {
	command := &cobra.Command{Use: "pod VERB", Hidden: true, Args: cobra.ExactArgs(1)}
	seed := command.Flags().Uint64("seed", 0, "fixes which bits are flipped")
	command.RunE = func(command *cobra.Command, args []string) error {
		return chaos.InPod(command.Context(), args[0], *seed)
	}
	return command
}

// withLogs makes a directory if none is named, and removes that after a success.
func withLogs(dir *string, run func() error) (err error) {
	temporary := *dir == ""
	if temporary {
		if *dir, err = os.MkdirTemp("", "muster-chaos-"); err != nil {
			return err
		}
	}
	fmt.Printf("The logs go to %s.\n", *dir)
	if err := run(); err != nil || !temporary {
		return err
	}
	return os.RemoveAll(*dir)
}
