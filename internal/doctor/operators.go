package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/runkinds"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/services/jobcontroller/review"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/jobkind"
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

// kindsThatMusterRuns lists the Kubeflow kinds of a job-controller that is installed, or runs anywhere else.
func (e *exam) kindsThatMusterRuns(ctx context.Context) ([]events.JobKind, error) {
	deployed, deployedErr := e.deployedKinds(ctx)
	registered, registeredErr := e.registeredKinds(ctx)
	return slices.Concat(deployed, registered), errors.Join(deployedErr, registeredErr)
}

// registeredKinds goes by job-controller's webhooks, which have a rule for each kind that it runs.
// They outlive it, so they count only while it leads.
func (e *exam) registeredKinds(ctx context.Context) (kinds []events.JobKind, err error) {
	leases, err := election.FindLeases(ctx, e.kube, events.Jobs)
	if err != nil || !slices.ContainsFunc(leases, isHeld) {
		return nil, err
	}
	hooks, err := e.kube.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, review.ConfigurationName, metav1.GetOptions{})
	if err != nil {
		return nil, kube.IgnoreGone(err)
	}
	var resources []string
	for _, hook := range hooks.Webhooks {
		for _, rule := range hook.Rules {
			resources = append(resources, rule.Resources...)
		}
	}
	return slices.DeleteFunc(jobkind.KubeflowKinds(), func(kind events.JobKind) bool {
		return !slices.Contains(resources, jobkind.Named(kind).Resource.Resource)
	}), nil
}

// isHeld allows a minute for the difference between the holder's clock and this one.
func isHeld(lease coordinationv1.Lease) bool {
	return ptr.Deref(lease.Spec.HolderIdentity, "") != "" && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < time.Minute
}

// deployedKinds goes by the flags of Deployments, which hold also while Muster stands still.
func (e *exam) deployedKinds(ctx context.Context) ([]events.JobKind, error) {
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
