package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/plan"
)

var planStatus = map[plan.Verdict]int{plan.Starts: 0, plan.Waits: 2, plan.Evicts: 3, plan.Loses: 4, plan.Blocked: 5}

var manifestExtensions = []string{".yaml", ".yml", ".json"}

type planner struct {
	*tool
	files   []string
	request plan.Request
	at      history.Point
}

func planCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "plan", Short: "Say whether a job would start now, where, and who would be evicted", Args: cobra.NoArgs,
		Long: "Say what would happen if manifests were applied, or nodes added or drained. Nothing is written.\n\n" +
			"The exit status is 0 if every gang that is submitted or displaced gets its room, 3 if it does but\n" +
			"pods are evicted, 2 if one would wait, and 1 for an error. It is 4 if a drain restarts or ends a job,\n" +
			"or takes a head or a pod that nothing makes again, and 5 if a disruption budget blocks it.",
		Example: "  muster plan -f job.yaml\n  muster plan -f job.yaml --add-nodes 2:gpu-7\n  muster plan --drain gpu-3",
	}
	p := &planner{tool: newTool(command)}
	p.namespaceFlag(command)
	p.outputFlag(command)
	pointFlag(command, &p.at, "at", "plan at")
	flags := command.Flags()
	flags.StringArrayVarP(&p.files, "filename", "f", nil, "manifests in a `FILE` or a directory; - is standard input")
	flags.StringSliceVar(&p.request.Drain, "drain", nil, "cordon the `NODE`, and evict the pods on it")
	flags.Func("add-nodes", "add `COUNT:NODE` copies of a node, or COUNT:cpu=96,nvidia.com/gpu=8 nodes of that size", func(text string) error {
		nodes, err := plan.ParseNewNodes(text)
		p.request.AddNodes = append(p.request.AddNodes, nodes)
		return err
	})
	complete(command, "drain", p.completeFromLog(nodesIn))
	complete(command, "add-nodes", cobra.NoFileCompletions)
	command.MarkFlagsOneRequired("filename", "add-nodes", "drain")
	command.RunE = p.run
	return command
}

func (p *planner) run(command *cobra.Command, _ []string) error {
	if p.source.File == "-" && slices.Contains(p.files, "-") {
		return errors.New("standard input can be the log or a manifest, but not both")
	}
	for _, name := range p.files {
		objects, err := readManifests(name, command.InOrStdin())
		if err == nil && len(objects) == 0 {
			err = errors.New("it holds no object")
		}
		if err != nil {
			return fmt.Errorf("-f %s: %w", name, err)
		}
		p.request.Objects = append(p.request.Objects, objects...)
	}
	namespace, err := p.namespace()
	if err != nil {
		return err
	}
	p.request.Namespace = cmp.Or(namespace, corev1.NamespaceDefault)
	moment, err := p.moment(command, p.at)
	if err != nil {
		return err
	}
	result, err := plan.Make(moment, p.request)
	if err != nil {
		return err
	}
	if err := p.print(command, result); err != nil {
		return err
	}
	return exitError{planStatus[result.Verdict]}
}

// readManifests reads a file or, as kubectl does, the manifests that are directly in a directory.
func readManifests(name string, stdin io.Reader) (objects []*unstructured.Unstructured, err error) {
	if name == "-" {
		return plan.Read(stdin)
	}
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		file, err := os.Open(name)
		if err != nil {
			return nil, errors.Unwrap(err) // the caller gives the name
		}
		defer file.Close()
		return plan.Read(file)
	}
	entries, err := os.ReadDir(name)
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains(manifestExtensions, filepath.Ext(entry.Name())) {
			more, err := readManifests(filepath.Join(name, entry.Name()), nil)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", entry.Name(), err)
			}
			objects = append(objects, more...)
		}
	}
	return objects, err
}
