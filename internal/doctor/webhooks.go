package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/webhook"
)

// hook is a mutating or a validating webhook.
type hook struct {
	kind, configuration, name string
	client                    registration.WebhookClientConfig
	rules                     []registration.RuleWithOperations
	policy                    *registration.FailurePolicyType
}

func (e *exam) checkWebhooks(ctx context.Context) error {
	var hooks []hook
	registrations := e.kube.AdmissionregistrationV1()
	err := errors.Join(
		each(ctx, registrations.MutatingWebhookConfigurations().List, func(c *registration.MutatingWebhookConfiguration) {
			for _, w := range c.Webhooks {
				hooks = append(hooks, hook{"MutatingWebhookConfiguration", c.Name, w.Name, w.ClientConfig, w.Rules, w.FailurePolicy})
			}
		}),
		each(ctx, registrations.ValidatingWebhookConfigurations().List, func(c *registration.ValidatingWebhookConfiguration) {
			for _, w := range c.Webhooks {
				hooks = append(hooks, hook{"ValidatingWebhookConfiguration", c.Name, w.Name, w.ClientConfig, w.Rules, w.FailurePolicy})
			}
		}))
	if err != nil {
		return err
	}
	probed := map[string]bool{}
	for _, h := range hooks {
		if h.isProbe() {
			if probed[h.configuration], err = e.checkReach(ctx, h); err != nil {
				return err
			}
		}
	}
	for _, h := range slices.DeleteFunc(hooks, func(h hook) bool { return h.isProbe() || probed[h.configuration] || len(h.concerns()) == 0 }) {
		if err := e.checkWebhook(ctx, h); err != nil {
			return err
		}
	}
	if e.findings = slices.Compact(e.findings); len(e.findings) == 0 {
		e.add(OK, "pods, jobs, groups and queues", "No webhook on them is dead.")
	}
	return nil
}

// checkWebhook judges by what Kubernetes knows, and calls no webhook.
func (e *exam) checkWebhook(ctx context.Context, h hook) error {
	subject, concerns := h.kind+" "+h.configuration, screen.Some(h.concerns())
	if h.client.Service == nil {
		e.add(Note, subject, "It is called by URL for %s, so Kubernetes cannot tell whether it answers.", concerns)
		return nil
	}
	fault, err := e.faultOf(ctx, h.client.Service)
	service := h.client.Service.Namespace + "/" + h.client.Service.Name
	switch {
	case err != nil || fault == "":
	case ptr.Deref(h.policy, registration.Fail) == registration.Fail:
		e.add(Problem, subject, "It is dead, and refuses writes to %s: its Service %s %s. Start its server, or delete the configuration.", concerns, service, fault)
	default:
		e.add(Warning, subject, "It is dead, and is skipped for %s: its Service %s %s.", concerns, service, fault)
	}
	return err
}

func (e *exam) faultOf(ctx context.Context, ref *registration.ServiceReference) (string, error) {
	service, err := e.kube.CoreV1().Services(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "does not exist", nil
	}
	if err != nil || service.Spec.Type == corev1.ServiceTypeExternalName {
		return "", err
	}
	list, err := e.kube.DiscoveryV1().EndpointSlices(ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set{discoveryv1.LabelServiceName: ref.Name}.String()})
	if err != nil {
		return "", err
	}
	for _, slice := range list.Items {
		if slices.ContainsFunc(slice.Endpoints, func(endpoint discoveryv1.Endpoint) bool { return ptr.Deref(endpoint.Conditions.Ready, true) }) {
			return "", nil
		}
	}
	return "has no ready endpoint", nil
}

func (h hook) isProbe() bool { return webhook.IsProbe(h.configuration, h.name) }

// concerns lists those of the webhook's resources that stand between a job and its running pods.
func (h hook) concerns() (resources []string) {
	for _, rule := range h.rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				core := (group == "" || group == "batch") && slices.Contains([]string{"*", "pods", "jobs"}, strings.Split(resource, "/")[0])
				if core || group == "*" || strings.HasSuffix(group, "volcano.sh") || strings.HasSuffix(group, "kubeflow.org") {
					resources = append(resources, strings.TrimSuffix(resource+"."+group, "."))
				}
			}
		}
	}
	return resources
}
