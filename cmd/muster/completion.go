package main

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// asPlugin lets kubectl run the program as "kubectl muster", and ask it for completions, through links with the names that it looks for.
func asPlugin(root *cobra.Command) {
	switch strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") {
	case "kubectl-muster":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl muster"}
	case "kubectl_complete-muster":
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
}

func complete(command *cobra.Command, flag string, completions cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, completions); err != nil {
		panic(err) // the flag does not exist
	}
}

func (f *clusterFlags) completeContexts(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, _ := f.kubeconfig().RawConfig() // a broken kubeconfig has no contexts
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

// completeFromLog offers names that exist now. A shell waits for it, so it gives up soon.
func (t *tool) completeFromLog(names func(state *cluster.State, namespace string) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), 3*time.Second)
		defer cancel()
		command.SetContext(ctx)
		namespace, err := t.namespace()
		if err != nil || t.source.File == "-" {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		moment, err := t.moment(command, history.Point{})
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		offered := slices.DeleteFunc(names(moment.State, namespace), func(name string) bool {
			return !strings.HasPrefix(name, typed) || name != screen.Clean(name)
		})
		slices.Sort(offered)
		return slices.Compact(offered), cobra.ShellCompDirectiveNoFileComp
	}
}

func namespacesIn(state *cluster.State, _ string) (names []string) {
	for namespace := range cluster.All[*events.Namespace](state) {
		names = append(names, namespace.Name)
	}
	return names
}

func nodesIn(state *cluster.State, _ string) []string { return slices.Collect(maps.Keys(state.Nodes)) }

func jobsIn(state *cluster.State, namespace string) (names []string) {
	for key, gang := range state.Gangs {
		if (namespace == "" || key.Namespace == namespace) && (gang.Group != nil || gang.Tally.Unbound() > 0) {
			names = append(names, ref.Of(gang).String(), ref.Of(gang).Whole().String())
		}
	}
	for _, job := range state.Jobs {
		if job.Job != nil && (namespace == "" || job.Namespace == namespace) {
			names = append(names, ref.OfJob(job.Job).String())
		}
	}
	return names
}
