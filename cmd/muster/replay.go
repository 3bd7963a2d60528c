package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/replay"
)

func replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "replay --verify FILE", Short: "Run the cores over an export, and check that they decide the same", Args: cobra.ExactArgs(1),
		Long: "Run the cores over an export, with no cluster and no NATS, and exit with status 1\n" +
			`at the first decision that differs from the recorded one. FILE may be "-".`,
	}
	verify := command.Flags().Bool("verify", false, "compare every decision with the recorded one")
	command.RunE = func(command *cobra.Command, args []string) error {
		if !*verify {
			return errors.New("replay needs --verify")
		}
		in := command.InOrStdin()
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }()
			in = file
		}
		cores := map[events.Service]core.New{}
		for _, e := range catalogue {
			service := e.service()
			cores[service.Name] = service.NewCore
		}
		summary, err := replay.Verify(eventlog.ReadExport(in), cores)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		_, err = fmt.Fprintf(command.OutOrStdout(), "Replay verified: %d decisions in %d messages are the same.\n", summary.Decisions, summary.Messages)
		return err
	}
	return command
}
