package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/options"
)

// otherSettings are the services' flags on a tool. Those that are given replace what the log records.
type otherSettings struct{ flags *pflag.FlagSet }

func settingsFlags(command *cobra.Command) *otherSettings {
	flags := options.CoreFlags(&events.Settings{})
	flags.VisitAll(func(flag *pflag.Flag) { flag.Usage = "what if: " + flag.Usage })
	command.Flags().AddFlagSet(flags)
	return &otherSettings{flags}
}

func (o *otherSettings) given() (given bool) {
	o.flags.VisitAll(func(flag *pflag.Flag) { given = given || flag.Changed })
	return given
}

func (o *otherSettings) apply(recorded events.Settings) events.Settings {
	options.CoreFlags(&recorded).VisitAll(func(flag *pflag.Flag) {
		given := o.flags.Lookup(flag.Name)
		// Neither can fail, since a flag of the same type has taken the value.
		if list, isList := given.Value.(pflag.SliceValue); given.Changed && isList {
			_ = flag.Value.(pflag.SliceValue).Replace(list.GetSlice())
		} else if given.Changed {
			_ = flag.Value.Set(given.Value.String())
		}
	})
	return recorded
}
