package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/timeline"
	"github.com/muster-scheduler/muster/shared/reason"
	"github.com/muster-scheduler/muster/shared/replay"
)

const statusDiffers = 2

type replayer struct {
	*tool
	part     history.Range
	filter   timeline.Filter
	settings *otherSettings
	verify   bool
}

func replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "replay [FILE]", Short: "Show what happened, check it, or try it with other settings", Args: cobra.MaximumNArgs(1),
		Long: "Show the log as a timeline of gangs, nodes, queues and leaders. FILE is short for --log FILE.\n\n" +
			"With --verify, run the cores over the log, and exit with status 1 at the first decision that differs.\n" +
			"With a setting such as --evict, show the decisions that it would change, and exit with status 2 if there are any.",
		Example: "  muster replay --job mpijob/train\n  muster replay -A --since 02:55 --until 03:10 --node gpu-7\n" +
			"  muster replay --verify muster.jsonl.gz\n  muster replay -A --evict",
	}
	r := &replayer{tool: newTool(command), settings: settingsFlags(command)}
	r.namespaceFlags(command)
	r.outputFlag(command)
	rangeFlags(command, &r.part)
	flags := command.Flags()
	flags.BoolVarP(&r.part.Follow, "follow", "f", false, "wait for more")
	flags.BoolVar(&r.verify, "verify", false, "compare every decision with the recorded one")
	flags.StringVar(&r.filter.Node, "node", "", "show only what concerns the node `NAME`")
	flags.Func("job", "show only the job or PodGroup `[KIND/]NAME`", func(text string) (err error) {
		r.filter.Job, err = ref.Parse(text)
		return err
	})
	complete(command, "node", r.completeFromLog(nodesIn))
	complete(command, "job", r.completeFromLog(jobsIn))
	command.MarkFlagsMutuallyExclusive("verify", "follow")
	command.RunE = r.run
	return command
}

func (r *replayer) run(command *cobra.Command, args []string) (err error) {
	switch {
	case len(args) > 0 && r.source.File+r.source.DataDir != "":
		return errors.New("give just one of FILE, --log and --data-dir")
	case r.verify && r.settings.given():
		return errors.New("--verify uses the settings that the log records")
	case len(args) > 0:
		r.source.File = args[0]
	}
	if r.verify {
		return r.read(command, func(log *history.Log) error { return r.check(command, log) })
	}
	if r.filter.Namespace, err = r.namespace(); err != nil {
		return err
	}
	out := r.newLines(command.OutOrStdout())
	err = r.read(command, func(log *history.Log) error {
		if r.part.Follow && log.Live() {
			if err := log.Keep(command.Context()); err != nil {
				return err
			}
		}
		if r.settings.given() {
			return r.compare(command, log, out)
		}
		return r.tell(command, log, out)
	})
	if r.part.Follow && command.Context().Err() != nil {
		err = nil // that is how following ends
	}
	switch err = errors.Join(err, out.Flush()); {
	case err != nil:
		return err
	case out.count == 0 && r.settings.given():
		fmt.Fprintf(command.ErrOrStderr(), "No decision differs%s.\n", inNamespace(r.filter.Namespace))
	case out.count == 0:
		fmt.Fprintf(command.ErrOrStderr(), "Nothing matches%s.\n", inNamespace(r.filter.Namespace))
	case r.settings.given():
		return exitError{statusDiffers}
	}
	return nil
}

func (r *replayer) check(command *cobra.Command, log *history.Log) error {
	summary, err := replay.Verify(log.Decoded(command.Context(), r.part), cores())
	r.progress.Stop()
	if err != nil {
		return log.Named(err)
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "Replay verified: %s in %s are the same.\n",
		reason.Count(summary.Decisions, "decision"), reason.Count(summary.Messages, "message"))
	return err
}

func (r *replayer) tell(command *cobra.Command, log *history.Log, out *lines) error {
	moment := history.NewMoment()
	narrator := timeline.New(moment.State)
	for message, err := range log.Messages(command.Context(), r.part) {
		if err != nil {
			return err
		}
		// What a checkpoint holds happened earlier, at times that are no longer known.
		if entries := narrator.Tell(message, moment.Fold(message)); message.Service != "" {
			out.write(entries)
		}
		if out.err != nil {
			return out.err
		}
	}
	return nil
}

func (r *replayer) compare(command *cobra.Command, log *history.Log, out *lines) error {
	twins := cores()
	for service, newCore := range twins {
		twins[service] = timeline.Twin(newCore, r.settings.apply, out.write)
	}
	if _, err := replay.Verify(log.Decoded(command.Context(), r.part), twins); err != nil {
		return log.Named(err)
	}
	return out.err
}

// lines prints the entries that pass the filters, and keeps the first error.
type lines struct {
	*replayer
	*bufio.Writer
	printer    timeline.Printer
	onTerminal bool
	count      int
	err        error
}

func (r *replayer) newLines(out io.Writer) *lines {
	return &lines{
		replayer: r, Writer: bufio.NewWriterSize(out, 64<<10), onTerminal: screen.IsTerminal(out),
		printer: timeline.Printer{Style: screen.StyleOf(out), Namespaces: r.filter.Namespace == ""},
	}
}

func (l *lines) write(entries []timeline.Entry) {
	for _, entry := range entries {
		if l.err != nil || !l.filter.Matches(entry) || l.part.Since.After(entry.Sequence, entry.Time) {
			continue
		}
		l.count++
		if l.onTerminal {
			l.progress.Stop()
		}
		l.err = l.line(entry)
	}
	if l.err == nil && (l.part.Follow || l.onTerminal) {
		l.err = l.Flush()
	}
}

func (l *lines) line(entry timeline.Entry) error {
	switch l.output {
	case "json":
		return screen.JSON(l.Writer, entry, "")
	case "yaml":
		return screen.YAML(l.Writer, []timeline.Entry{entry})
	}
	_, err := l.WriteString(l.printer.Line(entry))
	return err
}

func inNamespace(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in namespace " + screen.Clean(namespace) + "; -A looks in all"
}
