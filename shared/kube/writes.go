package kube

import (
	"cmp"
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// ErrOvertaken means that the live objects are no longer as the decision saw them, so trying again will not help.
var ErrOvertaken = errors.New("the cluster changed after the decision")

// PatchOp is one operation of a JSON patch.
type PatchOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// Add sets the field at a path, whether or not it is set already.
func Add[T any](path string, value T) PatchOp { return PatchOp{"add", path, value} }

// DeleteOnly deletes this very object, and no later namesake.
func DeleteOnly(uid types.UID) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}}
}

// SetField returns a JSON patch that replaces one field whole, of this very object and no later namesake.
// It states the UID, which is immutable: for a namesake the API server answers that this is invalid.
func SetField[T any](object events.Object, path string, value T) []byte {
	return events.JSON([]PatchOp{Add("/metadata/uid", object.UID), Add(path, value)})
}

// IgnoreGone drops the errors which mean that a write's object, or its namespace, is no more. A fact will follow.
func IgnoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || isNamesake(err) {
		return nil
	}
	return err
}

func isNamesake(err error) bool {
	var status *apierrors.StatusError
	if !errors.As(err, &status) || status.ErrStatus.Details == nil {
		return false
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		if cause.Field == "metadata.uid" {
			return true
		}
	}
	return apierrors.IsConflict(err) && strings.Contains(status.ErrStatus.Message, "UID in ")
}

// IgnoreExists drops the error of creating what is already there.
func IgnoreExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// Notice is a Kubernetes Event to be posted.
type Notice struct {
	Kind   schema.GroupVersionKind
	Object events.Object
	// Type is corev1.EventTypeNormal or corev1.EventTypeWarning.
	Type, Reason, Message string
}

// Post creates the Event. Its name follows from its content, so it is written only once.
func (c *Clients) Post(ctx context.Context, notice Notice) error {
	client, name := c.CoreV1().Events(cmp.Or(notice.Object.Namespace, metav1.NamespaceDefault)), string(notice.Object.UID)+"."+events.Digest(notice.Reason, notice.Message)
	if _, err := client.Get(ctx, name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	now := metav1.Now()
	_, err := client.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: notice.Kind.GroupVersion().String(), Kind: notice.Kind.Kind,
			Namespace: notice.Object.Namespace, Name: notice.Object.Name, UID: notice.Object.UID,
		},
		Type: notice.Type, Reason: notice.Reason, Message: notice.Message,
		Source: corev1.EventSource{Component: "muster"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	return IgnoreGone(IgnoreExists(err))
}
