// Package options gives the settings that bear on decisions their command-line flags.
package options

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/muster-scheduler/muster/events"
)

// Flags returns flags that change the settings, whose present values are the defaults.
func Flags(s *events.Settings) *pflag.FlagSet {
	flags := CoreFlags(s)
	flags.Var((*SchedulerNames)(&s.SchedulerNames), "scheduler-name", "also place the pods whose schedulerName is one of these, beside volcano")
	return flags
}

// CoreFlags are those that a replay can change. The others decide what the log has in it.
func CoreFlags(s *events.Settings) *pflag.FlagSet {
	flags := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	flags.StringSliceVar(&s.TopologyLabels, "topology-labels", s.TopologyLabels, "node `labels`, widest first, that describe the network if the cluster has no HyperNodes")
	flags.BoolVar(&s.Evict, "evict", s.Evict, "preempt by priority inside a queue, reclaim between queues, and release broken gangs")
	flags.Var((*span)(&s.HoldAfter), "hold-after", "how long a gang waits before it holds freed room against its equals")
	flags.Var((*span)(&s.MinRunTime), "min-run-time", "how long a pod runs before it may be evicted")
	flags.Var((*span)(&s.ReleaseBrokenAfter), "release-broken-after", "with --evict, how long a broken gang keeps its room from gangs that could start in it (0 is for ever)")
	flags.StringSliceVar(&s.BadConditions, "bad-conditions", s.BadConditions, "the `types` of node conditions that keep new pods off a node")
	flags.Var((*span)(&s.ReplaceAfter), "replace-after", "with --evict, how long a member stays on a faulty node before it is replaced (0 is for ever)")
	return flags
}

// Args returns the arguments that give another process these settings.
func Args(s events.Settings) (args []string) {
	Flags(&s).VisitAll(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if list, is := flag.Value.(pflag.SliceValue); is {
			value = strings.Join(list.GetSlice(), ",")
		}
		args = append(args, "--"+flag.Name+"="+value)
	})
	return args
}

// span is a duration that cannot be negative.
type span time.Duration

func (s *span) String() string { return time.Duration(*s).String() }
func (*span) Type() string     { return "duration" }

func (s *span) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if parsed < 0 {
		return errors.New("it cannot be negative")
	}
	*s = span(parsed)
	return err
}
