package jobcontroller

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
)

// site is where the chores of one plan are done.
type site struct {
	kube   *kube.Clients
	report func(context.Context, ...events.Event) error
	*plan
	*blueprint.Blueprint
}

// createPod makes the pod's Service first, so that a pod stands for both.
func (s *site) createPod(ctx context.Context, slot events.Slot) error {
	if s.Service != nil {
		if err := s.create(ctx, s.Service(slot)); err != nil {
			return err
		}
	}
	return s.create(ctx, s.Pod(slot))
}

func (s *site) deletePod(ctx context.Context, pod *events.Pod, replaced bool) error {
	if s.Service != nil && !replaced {
		if err := s.remove(ctx, s.Service(pod.Member.Slot)); err != nil {
			return err
		}
	}
	return kube.IgnoreGone(s.kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, kube.DeleteOnly(pod.UID)))
}

// giveBack deletes a pod only as it was seen unbound, so never one that runs.
func (s *site) giveBack(ctx context.Context, pod *events.Pod) error {
	pods := s.kube.CoreV1().Pods(pod.Namespace)
	live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil || live.UID != pod.UID || live.Spec.NodeName != "" {
		return kube.IgnoreGone(err)
	}
	options := kube.DeleteOnly(pod.UID)
	options.Preconditions.ResourceVersion = &live.ResourceVersion
	return kube.IgnoreGone(pods.Delete(ctx, pod.Name, options))
}

func (s *site) deleteCommand(ctx context.Context, command events.Object) error {
	return kube.IgnoreGone(s.kube.Bus.Commands(command.Namespace).Delete(ctx, command.Name, kube.DeleteOnly(command.UID)))
}

func (s *site) deleteJob(ctx context.Context) error {
	jobs := s.kube.Metadata.Resource(jobkind.Named(s.job.Kind).Resource).Namespace(s.job.Namespace)
	return kube.IgnoreGone(jobs.Delete(ctx, s.job.Name, kube.DeleteOnly(s.job.UID)))
}

// furnish makes all that the pods refer to.
func (s *site) furnish(ctx context.Context, put maker) error {
	err := actions.Each(ctx, s.Companions(), func(ctx context.Context, object metav1.Object) error { return put(s, ctx, object) })
	if err != nil || len(s.Claims) == 0 {
		return err
	}
	return s.makeClaims(ctx)
}

// makeClaims writes the claims' names into the job, as Volcano does. That is a new generation, and ends the plan.
func (s *site) makeClaims(ctx context.Context) error {
	volumes := slices.Sorted(maps.Keys(s.Claims))
	if err := actions.Each(ctx, volumes, func(ctx context.Context, volume int) error { return s.create(ctx, s.Claims[volume]) }); err != nil {
		return err
	}
	patch := []kube.PatchOp{kube.Add("/metadata/uid", s.job.UID), {Op: "test", Path: "/metadata/generation", Value: s.job.Generation}}
	for _, volume := range volumes {
		patch = append(patch, kube.Add(fmt.Sprintf("/spec/volumes/%d/volumeClaimName", volume), s.Claims[volume].Name))
	}
	jobs := s.kube.Metadata.Resource(jobkind.Named(s.job.Kind).Resource).Namespace(s.job.Namespace)
	if _, err := jobs.Patch(ctx, s.job.Name, types.JSONPatchType, events.JSON(patch), metav1.PatchOptions{}); err != nil {
		return err
	}
	return kube.ErrOvertaken
}

// dismantle deletes the PodGroup last, so that a stopped job with none needs nothing more. An MPIJob keeps its companions.
func (s *site) dismantle(ctx context.Context) error {
	if s.job.Launcher == nil {
		if err := actions.Each(ctx, s.Companions(), s.remove); err != nil {
			return err
		}
	}
	return s.remove(ctx, s.Group)
}
