package devices

import (
	"context"
	"fmt"
	"slices"

	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applyresource "k8s.io/client-go/applyconfigurations/resource/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/kube"
)

func consumer(pod events.Object) resourceapi.ResourceClaimConsumerReference {
	return resourceapi.ResourceClaimConsumerReference{Resource: "pods", Name: pod.Name, UID: pod.UID}
}

// PreBind gives a claim its allocation, if it has none, and reserves it for the pod. It is safe to repeat.
func PreBind(ctx context.Context, client kubernetes.Interface, pod events.Object, p events.Preparation) error {
	claims := client.ResourceV1().ResourceClaims(pod.Namespace)
	claim, err := claims.Get(ctx, p.Claim.Name, metav1.GetOptions{})
	if err != nil || claim.UID != p.Claim.UID || claim.DeletionTimestamp != nil || slices.Contains(claim.Status.ReservedFor, consumer(pod)) {
		return kube.IgnoreGone(err)
	}
	if claim.Status.Allocation != nil {
		// A patch, so that the members that share the claim need not write to it in turn.
		patch := applyresource.ResourceClaim(claim.Name, claim.Namespace).WithUID(claim.UID).WithStatus(applyresource.ResourceClaimStatus().
			WithReservedFor(applyresource.ResourceClaimConsumerReference().WithResource("pods").WithName(pod.Name).WithUID(pod.UID)))
		_, err = claims.Patch(ctx, claim.Name, types.StrategicMergePatchType, events.JSON(patch), metav1.PatchOptions{}, "status")
		return kube.IgnoreGone(err)
	}
	if p.Allocation == nil {
		return fmt.Errorf("%w: %s lost its allocation", kube.ErrOvertaken, describe(claim.Name))
	}
	if !slices.Contains(claim.Finalizers, resourceapi.Finalizer) {
		claim.Finalizers = append(claim.Finalizers, resourceapi.Finalizer)
		if claim, err = claims.Update(ctx, claim, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	claim.Status.Allocation = p.Allocation.DeepCopy()
	claim.Status.Allocation.AllocationTimestamp = new(metav1.Now())
	if err := configure(ctx, client, claim); err != nil {
		return err
	}
	claim.Status.ReservedFor = append(claim.Status.ReservedFor, consumer(pod))
	_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

// configure copies into an allocation the drivers' configuration, which the log leaves out: the classes' first, then the claim's.
func configure(ctx context.Context, client kubernetes.Interface, claim *resourceapi.ResourceClaim) error {
	devices := &claim.Status.Allocation.Devices
	var classNames, served []string
	requests := map[string][]string{} // by class
	forEachRequest(claim.Spec, func(request, class string) {
		if !slices.ContainsFunc(devices.Results, func(r result) bool { return r.Request == request }) {
			return
		}
		if requests[class] == nil {
			classNames = append(classNames, class)
		}
		requests[class] = append(requests[class], request)
		served = append(served, request, resourceclaim.BaseRequestRef(request))
	})
	for _, name := range classNames {
		class, err := client.ResourceV1().DeviceClasses().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, config := range class.Spec.Config {
			devices.Config = append(devices.Config, resourceapi.DeviceAllocationConfiguration{
				Source: resourceapi.AllocationConfigSourceClass, Requests: requests[name], DeviceConfiguration: config.DeviceConfiguration,
			})
		}
	}
	for _, config := range claim.Spec.Devices.Config {
		if len(config.Requests) == 0 || slices.ContainsFunc(config.Requests, func(request string) bool { return slices.Contains(served, request) }) {
			devices.Config = append(devices.Config, resourceapi.DeviceAllocationConfiguration{
				Source: resourceapi.AllocationConfigSourceClaim, Requests: config.Requests, DeviceConfiguration: config.DeviceConfiguration,
			})
		}
	}
	return nil
}

// Confirm checks, before a bind, that the pod's claims are still reserved for it.
func Confirm(ctx context.Context, client kubernetes.Interface, pod *events.Pod) error {
	return actions.Each(ctx, pod.Devices, func(ctx context.Context, ref events.ClaimRef) error {
		claim, err := client.ResourceV1().ResourceClaims(pod.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if !slices.Contains(claim.Status.ReservedFor, consumer(pod.Object)) {
			return fmt.Errorf("%w: %s is no longer reserved for the pod", kube.ErrOvertaken, describe(claim.Name))
		}
		return nil
	})
}

// Unreserve takes an unbound pod off its claims, and frees the devices of those that nobody else uses.
func Unreserve(ctx context.Context, client kubernetes.Interface, pod *events.Pod) error {
	live, err := client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil || live.Spec.NodeName != "" {
		return kube.IgnoreGone(err)
	}
	claims := client.ResourceV1().ResourceClaims(pod.Namespace)
	return actions.Each(ctx, pod.Devices, func(ctx context.Context, ref events.ClaimRef) error {
		if ref.Name == "" {
			return nil
		}
		claim, err := claims.Get(ctx, ref.Name, metav1.GetOptions{})
		if err == nil && slices.Contains(claim.Status.ReservedFor, consumer(pod.Object)) {
			claim.Status.ReservedFor = slices.DeleteFunc(claim.Status.ReservedFor, func(c resourceapi.ResourceClaimConsumerReference) bool { return c.UID == pod.UID })
			if len(claim.Status.ReservedFor) == 0 {
				claim.Status = resourceapi.ResourceClaimStatus{}
			}
			_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
		}
		return kube.IgnoreGone(err)
	})
}
