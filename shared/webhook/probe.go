package webhook

import (
	"context"
	"errors"
	"fmt"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/shared/kube"
)

const (
	// probeLabel has the name of the configuration whose probe is to see an object.
	probeLabel  = "muster.sh/probe"
	probeAnswer = "Muster's webhook was reached"
)

// ErrUnreachable means that the API server tried to call a webhook, and failed.
var ErrUnreachable = errors.New("the API server cannot call it")

// probeHook refuses a Queue that is labelled for it, and sees nothing else. Every cluster with Muster has Queues, and
// they have no namespace that a platform could exempt from webhooks. It fails closed, so that the caller learns the cause.
func probeHook(configuration string) Hook {
	return Hook{
		Name:       "probe-" + configuration,
		Resource:   scheduling.SchemeGroupVersion.WithResource("queues"),
		Operations: []registration.OperationType{registration.Create},
		Objects:    applymeta.LabelSelector().WithMatchLabels(map[string]string{probeLabel: configuration}),
		WhenDown:   registration.Fail,
		Review:     func(context.Context, admission.Request) admission.Response { return admission.Denied(probeAnswer) },
	}
}

// IsProbe reports whether a registered webhook is the one that [Probe] calls.
func IsProbe(configuration, webhook string) bool {
	return webhook == probeHook(configuration).fullName()
}

// Probe has the API server call a configuration's server, in a dry run. An error other than [ErrUnreachable] means that no call was made.
func Probe(ctx context.Context, clients *kube.Clients, configuration string) error {
	queue := &scheduling.Queue{
		ObjectMeta: metav1.ObjectMeta{Name: "muster-probe", Labels: map[string]string{probeLabel: configuration}},
		Spec:       scheduling.QueueSpec{Weight: 1},
	}
	_, err := clients.Volcano.Queues().Create(ctx, queue, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil {
		return errors.New("the API server passed it by")
	}
	_, outcome, called := strings.Cut(err.Error(), fmt.Sprintf("%q", probeHook(configuration).fullName()))
	switch {
	case !called:
		return err
	case strings.HasSuffix(outcome, probeAnswer):
		return nil
	}
	return fmt.Errorf("%w%s", ErrUnreachable, strings.TrimPrefix(outcome, ": failed to call webhook"))
}
