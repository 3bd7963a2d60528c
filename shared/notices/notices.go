// Package notices posts Kubernetes Events. An object has one Event for each reason, whose name follows from
// the two. So a new message replaces the old one, and a new leader sees what has been said already.
package notices

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	native "k8s.io/api/scheduling/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/reason"
)

// The kinds that several services post on. PodGroup stands for that of either API, which the object's name tells.
var (
	Pod      = corev1.SchemeGroupVersion.WithKind("Pod")
	PodGroup = scheduling.SchemeGroupVersion.WithKind("PodGroup")
)

// Rank orders the notices that wait to be posted.
type Rank int

// The ranks, most useful first.
const (
	// Distinct notices say what no other does.
	Distinct Rank = iota
	// Echo repeats on one pod what is said of its gang, and MassEcho does so in a large gang.
	Echo
	MassEcho
	// Routine notices are given once, say what the object shows anyway, and are dropped when too many wait.
	Routine
)

// Notice is a Kubernetes Event to be posted.
type Notice struct {
	Kind   schema.GroupVersionKind
	Object events.Object
	// Type is corev1.EventTypeNormal or corev1.EventTypeWarning.
	Type, Reason, Message string
	// Topic gives it an Event of its own among those of its reason. An object must have only a few.
	Topic string
	// At is when it happened. It is zero for what holds until it is withdrawn.
	At   time.Time
	Rank Rank
	// Renewed keeps its Event from expiring, so it must be withdrawn in the end.
	Renewed bool
}

// Warning returns a notice of something that holds until it is withdrawn.
func Warning(kind schema.GroupVersionKind, object events.Object, cause, message string) Notice {
	return Notice{Kind: kind, Object: object, Type: corev1.EventTypeWarning, Reason: cause, Message: message}
}

// Waiting returns a notice of why an object waits or is invalid, which may be for days. It must be withdrawn.
func Waiting(kind schema.GroupVersionKind, object events.Object, cause, message string) Notice {
	notice := Warning(kind, object, cause, message)
	notice.Renewed = true
	return notice
}

// Now returns the notice as one of something that has just happened.
func (n Notice) Now() Notice {
	n.At = time.Now()
	return n
}

func (n Notice) namespace() string { return cmp.Or(n.Object.Namespace, metav1.NamespaceDefault) }

func (n Notice) event() *corev1.Event {
	at := metav1.NewTime(cmp.Or(n.At, time.Now())).Rfc3339Copy()
	name, isNative := events.GroupNameInAPI(n.Object.Name)
	if isNative {
		n.Kind = native.SchemeGroupVersion.WithKind(PodGroup.Kind)
	}
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: string(n.Object.UID) + "." + events.Digest(n.Reason, n.Topic)},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: n.Kind.GroupVersion().String(), Kind: n.Kind.Kind,
			Namespace: n.Object.Namespace, Name: name, UID: n.Object.UID,
		},
		Type: n.Type, Reason: n.Reason, Message: reason.Clip(n.Message, reason.MaxBytes),
		Source: corev1.EventSource{Component: "muster"}, FirstTimestamp: at, LastTimestamp: at, Count: 1,
	}
}

// write returns only errors that may pass. A namespace that takes no Event is not asked again.
func (n Notice) write(ctx context.Context, client typedcore.EventsGetter) error {
	var err error
	if api := client.Events(n.namespace()); n.Rank == Routine {
		_, err = api.Create(ctx, n.event(), metav1.CreateOptions{})
		err = kube.IgnoreExists(err)
	} else {
		err = n.upsert(ctx, api)
	}
	if kube.IsRefusal(err) && !kube.IsRace(err) {
		if kube.IgnoreGone(err) != nil {
			slog.WarnContext(ctx, "An Event was refused", "reason", n.Reason, "object", n.Object.Key(), "error", err)
		}
		return nil
	}
	return err
}

// upsert writes nothing if the Event says it already, and has time left.
func (n Notice) upsert(ctx context.Context, api typedcore.EventInterface) error {
	event := n.event()
	live, err := api.Get(ctx, event.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = api.Create(ctx, event, metav1.CreateOptions{})
	case err != nil:
	case live.Message != event.Message || (!n.At.IsZero() && live.LastTimestamp.Before(&event.LastTimestamp)) ||
		(n.Renewed && time.Since(live.LastTimestamp.Time) > eventLifetime/2):
		live.Type, live.Message, live.LastTimestamp, live.Count = event.Type, event.Message, event.LastTimestamp, live.Count+1
		_, err = api.Update(ctx, live, metav1.UpdateOptions{})
	}
	return err
}
