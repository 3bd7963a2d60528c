package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/runkinds"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/kube"
)

// operator is a controller that makes PodGroups only if it is told to.
type operator struct {
	programs []string
	// gangFlags each turn that on, as name=value. The first is the one to advise.
	gangFlags []string
	// kinds are those of its kinds that Muster can run in its place.
	kinds []string
}

var operators = []operator{
	{[]string{"mpi-operator"}, []string{"gang-scheduling=volcano"}, []string{"MPIJob"}},
	{[]string{"training-operator", "training-operator-v1"}, []string{"gang-scheduler-name=volcano"}, []string{"PyTorchJob", "TFJob", "PaddleJob"}},
	{[]string{"kuberay-operator"}, []string{"batch-scheduler=volcano", "enable-batch-scheduler=true"}, nil},
	{[]string{"spark-operator", "spark-operator-controller"}, []string{"enable-batch-scheduler=true"}, nil},
}

func (e *exam) checkOperators(ctx context.Context) error {
	builtIn, err := e.kindsThatMusterRuns(ctx)
	if err != nil {
		return err
	}
	runners := map[string][]string{} // the Deployments of operators, by kind
	for _, deployment := range e.deployments {
		for _, o := range operators {
			if container := containerOf(deployment, o.programs...); container != nil {
				e.checkGangFlag(deployment, container, o)
				for _, kind := range o.kindsOf(container) {
					runners[kind] = append(runners[kind], nameOf(deployment))
				}
			}
		}
	}
	for _, o := range operators {
		for _, kind := range o.kinds {
			jobs, err := e.namesOf(ctx, strings.ToLower(kind)+"s.kubeflow.org")
			if err != nil {
				return err
			}
			switch builtIn := slices.Contains(builtIn, events.JobKind(kind)); {
			case builtIn && len(runners[kind]) > 0:
				e.add(Problem, kind, "Both Muster and %s run it. Take it out of runKinds, or stop the operator.", screen.Some(runners[kind]))
			case builtIn:
				e.add(OK, kind, "Muster runs it.")
			case len(runners[kind]) == 0 && len(jobs) > 0:
				e.add(Warning, kind, "No Deployment was found that runs %s. Start %s, or add the kind to runKinds.", screen.Some(jobs), o.programs[0])
			}
		}
	}
	return nil
}

func (e *exam) checkGangFlag(deployment *appsv1.Deployment, container *corev1.Container, o operator) {
	subject := "Deployment " + nameOf(deployment)
	for _, flag := range o.gangFlags {
		name, want, _ := strings.Cut(flag, "=")
		if values := flagValues(container, name); len(values) > 0 && strings.EqualFold(values[len(values)-1], want) {
			e.add(OK, subject, "It makes PodGroups for Muster (--%s).", flag)
			return
		}
	}
	e.add(Warning, subject, "It lacks --%s, so its jobs are not placed as gangs by Muster.", o.gangFlags[0])
}

// kindsOf heeds training-operator's flag that picks some of its kinds.
func (o operator) kindsOf(container *corev1.Container) []string {
	enabled := flagValues(container, "enable-scheme")
	return slices.DeleteFunc(slices.Clone(o.kinds), func(kind string) bool { return len(enabled) > 0 && !containsFold(enabled, kind) })
}

// kindsThatMusterRuns lists the Kubeflow kinds of an installed job-controller.
func (e *exam) kindsThatMusterRuns(ctx context.Context) ([]events.JobKind, error) {
	var flag runkinds.Flag
	for _, deployment := range e.deployments {
		if container := containerOf(deployment, "muster", "job-controller"); container != nil {
			for _, value := range flagValues(container, "run-kinds") {
				if err := flag.Set(value); err != nil {
					return nil, fmt.Errorf("--run-kinds of the Deployment %s: %w", nameOf(deployment), err)
				}
			}
		}
	}
	return flag.Resolve(ctx, e.kube)
}

func containsFold(words []string, word string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, word) })
}

// containerOf returns the container that runs one of the programs, or is named after it, or nil.
func containerOf(deployment *appsv1.Deployment, programs ...string) *corev1.Container {
	for _, container := range deployment.Spec.Template.Spec.Containers {
		if kube.Runs(&container, programs...) || slices.Contains(programs, container.Name) {
			return &container
		}
	}
	return nil
}

// flagValues reads -name=value, --name value and a bare --name, which is true.
func flagValues(container *corev1.Container, name string) (values []string) {
	words := strings.Fields(strings.Join(slices.Concat(container.Command, container.Args), " "))
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		switch {
		case flag != "-"+name && flag != "--"+name:
		case joined:
			values = append(values, strings.Trim(value, `"'`))
		case i+1 < len(words) && !strings.HasPrefix(words[i+1], "-"):
			values = append(values, words[i+1])
		default:
			values = append(values, "true")
		}
	}
	return values
}
