// Package runkinds reads --run-kinds.
package runkinds

import (
	"context"
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/deploy/crds"
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
)

// Usage is the flag's help.
const Usage = "Kubeflow `kinds` to run in place of their operators: any of MPIJob, PaddleJob, PyTorchJob and TFJob, " +
	`"all", or "auto" for those whose CRDs Muster installed (default none)`

// Flag is the value of --run-kinds.
type Flag struct {
	text  string
	kinds []events.JobKind
}

const autoKinds = "auto"

func (f *Flag) String() string { return f.text }
func (*Flag) Type() string     { return "kinds" }

func (f *Flag) Set(text string) (err error) {
	f.text, f.kinds = text, nil
	if text != autoKinds {
		f.kinds, err = jobkind.Parse(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }))
	}
	return err
}

// Resolve returns the kinds that the flag means in a cluster.
func (f *Flag) Resolve(ctx context.Context, clients *kube.Clients) ([]events.JobKind, error) {
	if f.text != autoKinds {
		return f.kinds, nil
	}
	installed, err := crds.Installed(ctx, clients.Metadata)
	return slices.DeleteFunc(jobkind.KubeflowKinds(), func(kind events.JobKind) bool {
		return !slices.Contains(installed, jobkind.Named(kind).Resource.GroupResource().String())
	}), err
}
