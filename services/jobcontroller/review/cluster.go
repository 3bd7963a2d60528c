package review

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobspec"
	"github.com/muster-scheduler/muster/shared/kube"
)

// cluster makes the checks that need the API server. One that cannot be made refuses nothing.
type cluster struct {
	kube *kube.Clients
	// validTemplates has the digests of templates that passed, since jobs come in batches of the same.
	validTemplates *lru.Cache
}

func newCluster(clients *kube.Clients) *cluster { return &cluster{clients, lru.New(4096)} }

// queueChoice is the queue that a job names, and where.
type queueChoice struct {
	name string
	path *field.Path
}

func (c *cluster) validateQueue(ctx context.Context, kind events.JobKind, choice queueChoice) (warnings []string, errs field.ErrorList) {
	if choice.name == "" {
		return nil, nil
	}
	queue := jobspec.Queue{Name: choice.name}
	switch found, err := c.kube.Volcano.Queues().Get(ctx, choice.name, metav1.GetOptions{}); {
	case err == nil:
		queue.Exists, queue.State = true, found.Status.State
	case !apierrors.IsNotFound(err):
		return []string{fmt.Sprintf("%s: the queue was not checked: %v", choice.path, err)}, nil
	}
	if why := queue.Refusal(kind); why != "" {
		return nil, field.ErrorList{field.Invalid(choice.path, choice.name, why)}
	}
	if queue.Missing() {
		return []string{fmt.Sprintf("%s: there is no queue %q; the job waits until there is", choice.path, choice.name)}, nil
	}
	return nil, nil
}

// template is a pod template, and the task or role that has it.
type template struct {
	owner *field.Path
	pod   corev1.PodTemplateSpec
}

// validateTemplates asks the API server, by a dry run, so that the rules are those of the cluster's own version.
// It offers a PodTemplate and not a Pod, which quotas and a service account that is yet to come would refuse.
func (c *cluster) validateTemplates(ctx context.Context, namespace string, templates []template) (errs field.ErrorList) {
	for _, t := range templates {
		digest := sha256.Sum256(encode(t.pod))
		if _, valid := c.validTemplates.Get(digest); valid {
			continue
		}
		trial := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{GenerateName: "muster-dry-run-"}, Template: t.pod}
		_, err := c.kube.CoreV1().PodTemplates(namespace).Create(ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		status, _ := errors.AsType[*apierrors.StatusError](err)
		switch {
		case err == nil:
			c.validTemplates.Add(digest, nil)
		case apierrors.IsInvalid(err) && status != nil && status.ErrStatus.Details != nil:
			for _, cause := range status.ErrStatus.Details.Causes {
				if strings.HasPrefix(cause.Field, "template.") { // and not a policy about PodTemplates as such
					errs = append(errs, fromCause(t.owner, cause))
				}
			}
		default:
			slog.Warn("Cannot check a job's pod template", "namespace", namespace, "error", err)
			return errs
		}
	}
	return errs
}

// fromCause is the inverse of what the API server does to a field's error.
func fromCause(owner *field.Path, cause metav1.StatusCause) *field.Error {
	kind := field.ErrorType(cause.Type)
	detail := strings.TrimPrefix(strings.TrimPrefix(cause.Message, kind.String()), ": ")
	return &field.Error{Type: kind, Field: owner.Child(cause.Field).String(), BadValue: field.OmitValueType{}, Detail: detail}
}
