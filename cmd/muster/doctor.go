package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/internal/doctor"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/shared/kube"
)

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "doctor [volcano-scheduler.conf]", Short: "Check a cluster, or translate Volcano's configuration",
		Long: "Check the cluster of KUBECONFIG for what would keep Muster from taking Volcano's place, and exit with\n" +
			"status 1 if there is a problem. It changes nothing.\n\n" +
			"Given a volcano-scheduler.conf, its ConfigMap or \"-\", it needs no cluster, and prints the matching\n" +
			"Helm values, with what becomes of each action and plugin in comments.",
	}
	t := &tool{clusterFlags: newClusterFlags(command)}
	t.dataDirFlag(command)
	examine := operateOn(t.clusterFlags, command, func(clients *kube.Clients, namespace string) error {
		report, err := doctor.Examine(command.Context(), clients, doctor.Installation{
			Namespace: namespace, Services: serviceNames(), Now: func() (*history.Moment, error) { return t.moment(command, history.Point{}) },
		})
		if err != nil {
			return err
		}
		return printReport(command.OutOrStdout(), report)
	}).RunE
	command.Args = cobra.MaximumNArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return examine(command, args)
		}
		return translateConf(command, args[0])
	}
	return command
}

func printReport(out io.Writer, report doctor.Report) error {
	for _, section := range report.Sections {
		fmt.Fprintln(out, section)
	}
	if report.Values != "" {
		fmt.Fprintln(out, report.Values)
	}
	problems := doctor.Count(report.Sections, doctor.Problem)
	verdict := fmt.Sprintf("problems: %d, warnings: %d", problems, doctor.Count(report.Sections, doctor.Warning))
	if problems > 0 {
		return fmt.Errorf("the cluster is not ready (%s)", verdict)
	}
	_, err := fmt.Fprintf(out, "The cluster is ready for Muster (%s).\n", verdict)
	return err
}

// translateConf prints a file that Helm can take as it is.
func translateConf(command *cobra.Command, name string) error {
	in := command.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	conf, err := doctor.ReadConf(in)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	translation := conf.Translate()
	var text strings.Builder
	for _, finding := range translation.Findings {
		fmt.Fprintln(&text, "#", finding)
	}
	_, err = fmt.Fprint(command.OutOrStdout(), text.String(), "\n", translation.Values())
	return err
}
