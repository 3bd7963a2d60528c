package main

import (
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/internal/anonymize"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/eventlog"
)

type exporter struct {
	*tool
	part                history.Range
	compress, anonymize bool
	keep                []string
}

func exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export", Short: "Write the log to standard output as JSON lines", Args: cobra.NoArgs,
		Long: "Write the log to standard output as JSON lines: subject, sequence, time and payload.\n\n" +
			"An export starts at the last checkpoint before --since, so that every tool can read it on its own.",
		Example: "  muster export > muster.jsonl\n  muster export --since 02:30 --until 03:30 --anonymize --gzip > report.jsonl.gz",
	}
	e := &exporter{tool: newTool(command)}
	rangeFlags(command, &e.part)
	command.Flags().BoolVarP(&e.compress, "gzip", "z", false, "compress")
	command.Flags().BoolVar(&e.anonymize, "anonymize", false, "replace names, labels and messages, for a public bug report")
	command.Flags().StringSliceVar(&e.keep, "keep", nil, "with --anonymize, `words` to leave as they are")
	command.Flags().BoolVar(&e.source.SetAside, "set-aside", false, "export the last log that was set aside as unreadable, as far as it can be read")
	command.MarkFlagsMutuallyExclusive("log", "set-aside")
	command.RunE = e.run
	return command
}

func (e *exporter) run(command *cobra.Command, _ []string) error {
	out := command.OutOrStdout()
	if e.compress && screen.IsTerminal(out) {
		return errors.New("a terminal cannot show compressed data; redirect it to a file")
	}
	return e.read(command, func(log *history.Log) error {
		if screen.IsTerminal(out) {
			e.progress.Stop()
		}
		records := log.Records(command.Context(), e.part)
		if !e.anonymize {
			return log.Named(e.write(out, records))
		}
		return log.Named(anonymize.Anonymize(records, cores(), e.keep, func(renamed history.Records) error { return e.write(out, renamed) }))
	})
}

func (e *exporter) write(out io.Writer, records history.Records) error {
	if !e.compress {
		return eventlog.WriteExport(out, records)
	}
	compressed := gzip.NewWriter(out)
	if err := eventlog.WriteExport(compressed, records); err != nil {
		return err // with no end, so that it is seen to be cut
	}
	return compressed.Close()
}
