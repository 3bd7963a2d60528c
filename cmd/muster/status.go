package main

import (
	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/status"
)

func statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "status", Short: "Show the queues, the gangs, the leaders and their lag", Args: cobra.NoArgs,
		Long: "Show the queues, the gangs that wait or run, and who last led each service. Faults of Muster's own come first.\n\n" +
			"LAG is how long a service's last decision came after the last message behind it. OWED counts the decisions\n" +
			"that its core would make now: if that stays above 0, the service is down or behind.",
		Example: "  muster status -A\n  muster status -n team --at 03:00 -o json",
	}
	t := newTool(command)
	t.namespaceFlags(command)
	t.outputFlag(command)
	var at history.Point
	pointFlag(command, &at, "at", "answer for")
	command.RunE = func(command *cobra.Command, _ []string) error {
		namespace, err := t.namespace()
		if err != nil {
			return err
		}
		moment, err := t.moment(command, at)
		if err != nil {
			return err
		}
		var vacancies []events.Fault
		if at.IsZero() && t.source.File == "" && !moment.Stopped {
			vacancies = t.vacancies(command.Context(), moment)
		}
		return t.print(command, status.Of(moment, namespace, serviceNames(), vacancies))
	}
	return command
}
