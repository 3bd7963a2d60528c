package main

import (
	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/internal/explain"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ref"
)

func explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "explain [KIND/]NAME", Short: "Say why a job waits, and what would let it start", Args: cobra.RangeArgs(1, 2),
		Long: "Say where a job, PodGroup or pod is stuck, who is in its way, and the smallest changes that would let it start.\n" +
			"Each suggestion has been tried on the real cores. Nothing is written.",
		Example: "  muster explain mpijob/train\n  muster explain pod/train-worker-3 -n team --at 03:00",
	}
	t := newTool(command)
	t.namespaceFlags(command)
	t.outputFlag(command)
	var at history.Point
	pointFlag(command, &at, "at", "answer for")
	command.ValidArgsFunction = t.completeFromLog(jobsIn)
	command.RunE = func(command *cobra.Command, args []string) error {
		target, err := ref.Parse(args...)
		if err != nil {
			return err
		}
		namespace, err := t.namespace()
		if err != nil {
			return err
		}
		moment, err := t.moment(command, at)
		if err != nil {
			return err
		}
		explanation, err := explain.Explain(moment, namespace, target)
		if err != nil {
			return err
		}
		return t.print(command, explanation)
	}
	return command
}
