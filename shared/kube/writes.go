package kube

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/reason"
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
	aboutUID := func(cause metav1.StatusCause) bool { return cause.Field == "metadata.uid" }
	return slices.ContainsFunc(status.ErrStatus.Details.Causes, aboutUID) || (apierrors.IsConflict(err) && strings.Contains(status.ErrStatus.Message, "UID in "))
}

// IgnoreExists drops the error of creating what is already there.
func IgnoreExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// IgnoreOvertaken drops ErrOvertaken. A fact will follow.
func IgnoreOvertaken(err error) error {
	if errors.Is(err, ErrOvertaken) {
		return nil
	}
	return err
}

// IsRefusal tells an answer about a write from an API server that is busy, stalled or away, which is simply waited for.
// A stall of etcd shows as a bare 500, or as a 401 when the token cannot be looked up.
func IsRefusal(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return false
	}
	switch code := status.ErrStatus.Code; code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	case http.StatusInternalServerError: // only the message tells whose fault it is
		return strings.Contains(status.ErrStatus.Message, "webhook") || strings.Contains(status.ErrStatus.Message, "PodDisruptionBudget")
	default:
		return code < http.StatusInternalServerError
	}
}

// WhyRefused returns the API server's message for a pod that it refuses, less the pod's name, so that like pods have the same.
// It is empty for any other error, and for a ResourceQuota's lack of room, which passes.
func WhyRefused(err error) string {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || !IsRefusal(err) || IsRace(err) || strings.Contains(status.Error(), "exceeded quota") {
		return ""
	}
	return reason.Clip(namedPod.ReplaceAllString(status.Error(), ""), reason.MaxBytes)
}

var namedPod = regexp.MustCompile(`^(pods|Pod) "[^"]*" is (forbidden|invalid): `)

// IsRace reports whether a write only lost to another.
func IsRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
