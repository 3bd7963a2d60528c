package jobcontroller

import (
	"context"
	"errors"
	"fmt"
	"maps"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/kube"
)

var errNameTaken = errors.New("exists already, and does not belong to this job")

// ensure makes an object of the blueprint, or brings the job's own up to date.
func (s *site) ensure(ctx context.Context, object metav1.Object) error {
	return s.handle(object).ensure(ctx, s)
}

// create is ensure for an object that is unlikely to exist, and so not worth a look first.
func (s *site) create(ctx context.Context, object metav1.Object) error {
	if err := s.handle(object).create(ctx); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return s.ensure(ctx, object)
}

// maker is (*site).ensure or (*site).create.
type maker func(*site, context.Context, metav1.Object) error

// remove deletes an object of the blueprint, if it is the job's own.
func (s *site) remove(ctx context.Context, object metav1.Object) error {
	return s.handle(object).remove(ctx, s)
}

func (s *site) controls(object metav1.Object) bool { return isControlledBy(object, s.job) }

func isControlledBy(object metav1.Object, job *events.Job) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return owner != nil && owner.UID == job.UID
}

type handle interface {
	create(ctx context.Context) error
	ensure(ctx context.Context, s *site) error
	remove(ctx context.Context, s *site) error
}

func (s *site) handle(object metav1.Object) handle {
	core, namespace, volcano := s.kube.CoreV1(), s.job.Namespace, s.job.Kind == events.KindVolcano
	switch want := object.(type) {
	case *corev1.Pod:
		return typed[*corev1.Pod]{kind: "Pod", client: core.Pods(namespace), want: want}
	case *corev1.Service:
		return typed[*corev1.Service]{kind: "Service", client: core.Services(namespace), want: want, amend: amendService, userMayProvide: volcano}
	case *corev1.ConfigMap:
		return typed[*corev1.ConfigMap]{kind: "ConfigMap", client: core.ConfigMaps(namespace), want: want, amend: amendConfigMap}
	case *corev1.Secret:
		return typed[*corev1.Secret]{kind: "Secret", client: core.Secrets(namespace), want: want, amend: amendSecret, complete: s.AddKeys}
	case *corev1.PersistentVolumeClaim:
		return typed[*corev1.PersistentVolumeClaim]{kind: "PersistentVolumeClaim", client: core.PersistentVolumeClaims(namespace), want: want}
	case *batchv1.Job:
		return typed[*batchv1.Job]{kind: "Job", client: s.kube.BatchV1().Jobs(namespace), want: want}
	case *networkingv1.NetworkPolicy:
		return typed[*networkingv1.NetworkPolicy]{kind: "NetworkPolicy", client: s.kube.NetworkingV1().NetworkPolicies(namespace), want: want, userMayProvide: volcano}
	case *autoscalingv2.HorizontalPodAutoscaler:
		client := s.kube.AutoscalingV2().HorizontalPodAutoscalers(namespace)
		return typed[*autoscalingv2.HorizontalPodAutoscaler]{kind: "HorizontalPodAutoscaler", client: client, want: want, amend: amendAutoscaler}
	case *scheduling.PodGroup:
		return s.groupHandle(want)
	}
	panic(fmt.Sprintf("no blueprint has a %T", object))
}

type object interface {
	metav1.Object
	runtime.Object
}

// typed is the handle of one object.
type typed[T object] struct {
	kind   string
	client interface {
		Get(context.Context, string, metav1.GetOptions) (T, error)
		Create(context.Context, T, metav1.CreateOptions) (T, error)
		Update(context.Context, T, metav1.UpdateOptions) (T, error)
		Delete(context.Context, string, metav1.DeleteOptions) error
	}
	want T
	// complete adds what is made only once, and amend copies what follows the job's spec.
	complete func(want T) error
	amend    func(live, want T)
	// userMayProvide lets an object that nothing controls stand in, as Volcano does.
	userMayProvide bool
}

func (t typed[T]) ensure(ctx context.Context, s *site) error {
	live, err := t.client.Get(ctx, t.want.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return t.create(ctx)
	case err != nil || (t.userMayProvide && metav1.GetControllerOfNoCopy(live) == nil):
		return err
	case !s.controls(live):
		return fmt.Errorf("%s %s %w", t.kind, live.GetName(), errNameTaken)
	case live.GetDeletionTimestamp() != nil:
		return fmt.Errorf("%s %s is still being deleted", t.kind, live.GetName())
	case t.amend == nil:
		return nil
	}
	before := live.DeepCopyObject()
	t.amend(live, t.want)
	if !equality.Semantic.DeepEqual(before, live) {
		_, err = t.client.Update(ctx, live, metav1.UpdateOptions{})
	}
	return err
}

func (t typed[T]) create(ctx context.Context) error {
	want := t.want
	if t.complete != nil {
		want = want.DeepCopyObject().(T)
		if err := t.complete(want); err != nil {
			return err
		}
	}
	_, err := t.client.Create(ctx, want, metav1.CreateOptions{})
	return err
}

func (t typed[T]) remove(ctx context.Context, s *site) error {
	live, err := t.client.Get(ctx, t.want.GetName(), metav1.GetOptions{})
	if err == nil && s.controls(live) {
		err = t.client.Delete(ctx, live.GetName(), kube.DeleteOnly(live.GetUID()))
	}
	return kube.IgnoreGone(err)
}

func amendService(live, want *corev1.Service) {
	live.Spec.Selector, live.Spec.PublishNotReadyAddresses = want.Spec.Selector, want.Spec.PublishNotReadyAddresses
}

// amendConfigMap leaves the discovery script to syncHosts.
func amendConfigMap(live, want *corev1.ConfigMap) {
	script, has := live.Data[blueprint.DiscoveryKey]
	live.Data = labels.Merge(live.Data, want.Data)
	if has {
		live.Data[blueprint.DiscoveryKey] = script
	}
}

// amendSecret keeps the keys, which the blueprint lacks unless the user gave them.
func amendSecret(live, want *corev1.Secret) {
	if live.Data != nil {
		maps.Copy(live.Data, want.Data)
	}
}

func amendAutoscaler(live, want *autoscalingv2.HorizontalPodAutoscaler) {
	live.Spec.MinReplicas, live.Spec.MaxReplicas, live.Spec.Metrics = want.Spec.MinReplicas, want.Spec.MaxReplicas, want.Spec.Metrics
}
