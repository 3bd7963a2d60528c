package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

// whereTheLogIs closes the help of every tool.
const whereTheLogIs = "\n\nThe log is the export in --log, or the one in --data-dir, or at " + natsURLVariable + ",\n" +
	`or else that of the kubeconfig's cluster, whether "muster run" keeps it here or Muster is installed there.`

// toolGCPercent suits a program that builds one large state and soon ends: the default spends a third of the time marking it.
const toolGCPercent = 500

// tool is what the commands that read a log share: finding it, and kubectl's flags.
type tool struct {
	*clusterFlags
	source        history.Source
	allNamespaces bool
	output        string
	progress      *screen.Progress
}

func newTool(command *cobra.Command) *tool {
	t := &tool{clusterFlags: newClusterFlags(command)}
	command.Long += whereTheLogIs
	flags := command.Flags()
	flags.StringVar(&t.source.File, "log", "", "read an export, plain or compressed, from `FILE`; - is standard input")
	t.dataDirFlag(command)
	flags.StringVar(&t.source.Namespace, "log-namespace", "", "`namespace` where Muster is installed (default any)")
	command.MarkFlagsMutuallyExclusive("log", "data-dir")
	return t
}

func (t *tool) dataDirFlag(command *cobra.Command) {
	command.Flags().StringVar(&t.source.DataDir, "data-dir", "", "`directory` of the log, whether or not Muster is running on it")
}

// open finds the log. Flags go before the environment.
func (t *tool) open(command *cobra.Command) (*history.Log, error) {
	source := t.source
	source.Stdin = command.InOrStdin()
	if t.rules.ExplicitPath+t.overrides.CurrentContext+source.Namespace == "" {
		source.URL = os.Getenv(natsURLVariable)
	}
	if source.File+source.DataDir+source.URL == "" {
		var err error
		if source.Cluster, err = t.kubeconfig().ClientConfig(); clientcmd.IsEmptyConfig(err) {
			return nil, errors.New("found no log: give --log FILE or --data-dir, or set " + natsURLVariable + " or KUBECONFIG")
		} else if err != nil {
			return nil, err
		}
		if dir, err := defaultDataDir(source.Cluster); err == nil && source.Namespace == "" {
			if _, err := natsserver.URLIn(dir); err == nil {
				source.DataDir = dir
			}
		}
	}
	return history.Open(command.Context(), source)
}

// read opens the log for the length of a function, with a progress bar if that takes long.
func (t *tool) read(command *cobra.Command, use func(*history.Log) error) error {
	log, err := t.open(command)
	if err != nil {
		return err
	}
	defer log.Close()
	debug.SetGCPercent(toolGCPercent)
	t.progress = screen.NewProgress(command.ErrOrStderr(), "Reading the log")
	defer t.progress.Stop()
	log.Progress = t.progress.Set
	return use(log)
}

// moment returns the state at a point; the zero Point is now.
func (t *tool) moment(command *cobra.Command, at history.Point) (moment *history.Moment, err error) {
	err = t.read(command, func(log *history.Log) error {
		moment, err = log.At(command.Context(), at)
		return err
	})
	return moment, err
}

func (t *tool) namespaceFlag(command *cobra.Command) {
	command.Flags().StringVarP(&t.overrides.Context.Namespace, "namespace", "n", "", "`namespace` (default that of the kubeconfig's context)")
	complete(command, "namespace", t.completeFromLog(namespacesIn))
}

func (t *tool) namespaceFlags(command *cobra.Command) {
	t.namespaceFlag(command)
	command.Flags().BoolVarP(&t.allNamespaces, "all-namespaces", "A", false, "look in every namespace, which is the default for an export")
}

// namespace is empty for all of them. An export has no tie to the kubeconfig.
func (t *tool) namespace() (string, error) {
	switch given := t.overrides.Context.Namespace; {
	case t.allNamespaces:
		return "", nil
	case given != "" || t.source.File != "":
		return given, nil
	}
	namespace, _, err := t.kubeconfig().Namespace()
	if clientcmd.IsEmptyConfig(err) {
		return "", nil
	}
	return namespace, err
}

var outputFormats = []string{"json", "yaml"}

func (t *tool) outputFlag(command *cobra.Command) {
	command.Flags().FuncP("output", "o", "`format` for scripts: json or yaml", func(format string) error {
		t.output = format
		if !slices.Contains(outputFormats, format) {
			return errors.New("the formats are json and yaml")
		}
		return nil
	})
	complete(command, "output", cobra.FixedCompletions(outputFormats, cobra.ShellCompDirectiveNoFileComp))
}

// report is a result that people or scripts read.
type report interface{ Text(screen.Style) string }

func (t *tool) print(command *cobra.Command, result report) error {
	out := command.OutOrStdout()
	switch t.output {
	case "json":
		return screen.JSON(out, result, "  ")
	case "yaml":
		return screen.YAML(out, result)
	}
	_, err := io.WriteString(out, result.Text(screen.StyleOf(out)))
	return err
}

func rangeFlags(command *cobra.Command, part *history.Range) {
	pointFlag(command, &part.Since, "since", "start at")
	pointFlag(command, &part.Until, "until", "end at")
	command.PreRunE = func(*cobra.Command, []string) error { return part.Check() }
}

func pointFlag(command *cobra.Command, point *history.Point, name, usage string) {
	command.Flags().Func(name, usage+" a `point`: a sequence (1234), a time (03:00, 2030-01-31T03:00:00Z) or a time ago (90m)", func(text string) (err error) {
		*point, err = history.ParsePoint(text, time.Now())
		return err
	})
	complete(command, name, cobra.NoFileCompletions)
}

// exitError ends the program with a status that is its answer, and with no message.
type exitError struct{ status int }

func (e exitError) Error() string { return fmt.Sprint("exit status ", e.status) }
