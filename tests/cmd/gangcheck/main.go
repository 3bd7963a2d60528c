// Command gangcheck runs scenarios and timed loads against the throw-away cluster that KUBECONFIG names.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/tests/gangcheck"
)

func main() {
	root := &cobra.Command{
		Use:               "gangcheck",
		Short:             "Judge a gang scheduler on the cluster that KUBECONFIG names, which must have no nodes",
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(casesCommand(), loadCommand())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func casesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cases FILE...",
		Short: "Run scenario files",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			var failed []string
			for _, file := range files {
				name := strings.TrimSuffix(filepath.Base(file), ".yaml")
				if err := gangcheck.RunCase(command.Context(), os.Getenv("KUBECONFIG"), file); err != nil {
					failed = append(failed, name)
					fmt.Printf("FAIL %s: %v\n", name, err)
				} else {
					fmt.Printf("ok   %s\n", name)
				}
			}
			fmt.Printf("%d passed, %d failed\n", len(files)-len(failed), len(failed))
			if len(failed) > 0 {
				return fmt.Errorf("failed: %s", strings.Join(failed, " "))
			}
			return nil
		},
	}
}

func loadCommand() *cobra.Command {
	var load gangcheck.Load
	var scheduler gangcheck.Scheduler
	command := &cobra.Command{
		Use:   "load",
		Short: "Time a scheduler on a fresh cluster, and print one line of JSON",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			result, err := load.Run(command.Context(), os.Getenv("KUBECONFIG"), scheduler)
			if err != nil {
				return err
			}
			return json.NewEncoder(os.Stdout).Encode(struct {
				gangcheck.Load
				gangcheck.Result
			}{load, result})
		},
	}
	flags := command.Flags()
	flags.StringVar((*string)(&load.Mode), "mode", string(gangcheck.Latency),
		"latency: one gang at a time, last create to last bind\n"+
			"stream: likewise, but gangs come every --interval, bound or not\n"+
			"drain: every gang waits before the scheduler starts, first bind to last bind\n"+
			"launch: MPIJobs all at once, first submission to last launcher released; --start must run their controller too")
	flags.IntVar(&load.Nodes, "nodes", 200, "nodes")
	flags.IntVar(&load.Gangs, "gangs", 20, "timed gangs")
	flags.IntVar(&load.Size, "size", 8, "pods in a gang")
	flags.IntVar(&load.Backlog, "backlog", 0, "further gangs that wait throughout, because no node fits their pods")
	flags.DurationVar(&load.Interval, "interval", 0, "between the gangs of a stream; with 0, they come at once")
	flags.AddFlagSet(load.API.Flags())
	flags.StringVar(&scheduler.Command, "start", "", "shell command that runs the scheduler; empty measures the floor, a binder that decides nothing")
	flags.BoolVar(&scheduler.Native, "native", false, "use scheduling.k8s.io PodGroups and default-scheduler")
	return command
}
