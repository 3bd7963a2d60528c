package plan

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// submitClaimsOf makes the claims that controllers make for a pod.
func (s *submission) submitClaimsOf(pod *corev1.Pod) error {
	ownedBy := func(name string) metav1.ObjectMeta {
		owner := metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))
		return metav1.ObjectMeta{Namespace: pod.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{*owner}}
	}
	for _, v := range pod.Spec.Volumes {
		if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
			s.submitVolumeClaim(&corev1.PersistentVolumeClaim{ObjectMeta: ownedBy(ephemeral.VolumeClaimName(pod, &v)), Spec: v.Ephemeral.VolumeClaimTemplate.Spec})
		}
	}
	for _, wanted := range pod.Spec.ResourceClaims {
		if wanted.ResourceClaimTemplateName == nil {
			continue
		}
		template := s.deviceTemplates[types.NamespacedName{Namespace: pod.Namespace, Name: *wanted.ResourceClaimTemplateName}]
		if template == nil {
			return fmt.Errorf("the log holds no ResourceClaimTemplates; add the manifest of %q with -f", *wanted.ResourceClaimTemplateName)
		}
		claim := &resourceapi.ResourceClaim{ObjectMeta: ownedBy(pod.Name + "-" + wanted.Name), Spec: *template.Spec.Spec.DeepCopy()}
		s.submitDeviceClaim(claim)
		pod.Status.ResourceClaimStatuses = append(pod.Status.ResourceClaimStatuses, corev1.PodResourceClaimStatus{Name: wanted.Name, ResourceClaimName: &claim.Name})
	}
	return nil
}

// submitVolumeClaim leaves a claim that exists as it is, since it outlives its job.
func (s *submission) submitVolumeClaim(claim *corev1.PersistentVolumeClaim) {
	if cluster.Get[*events.VolumeClaim](s.State, claim.Namespace, claim.Name) != nil && len(claim.OwnerReferences) == 0 {
		return
	}
	s.create(claim)
	name := volume.GetPersistentVolumeClaimClass(claim)
	if class := cluster.Get[*events.StorageClass](s.State, "", name); name == "" || (class != nil && !class.WaitsForConsumer) {
		s.notef("New claims that are not bound for their first consumer are taken to get volumes that every node can reach.")
		provisioned := &events.Volume{Object: s.NewObject("", "volume-"+string(claim.UID))}
		s.Apply(provisioned)
		claim.Spec.VolumeName = provisioned.Name
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
	}
	s.report(claim)
}

// submitDeviceClaim applies the API server's defaults.
func (s *submission) submitDeviceClaim(claim *resourceapi.ResourceClaim) {
	setDefaults := func(mode *resourceapi.DeviceAllocationMode, count *int64) {
		if *mode = cmp.Or(*mode, resourceapi.DeviceAllocationModeExactCount); *mode == resourceapi.DeviceAllocationModeExactCount {
			*count = cmp.Or(*count, 1)
		}
	}
	for _, request := range claim.Spec.Devices.Requests {
		if request.Exactly != nil {
			setDefaults(&request.Exactly.AllocationMode, &request.Exactly.Count)
		}
		for i := range request.FirstAvailable {
			setDefaults(&request.FirstAvailable[i].AllocationMode, &request.FirstAvailable[i].Count)
		}
	}
	s.create(claim)
	s.report(claim)
}

// deviceClaims has those that are reserved for each pod. The fact of a bound pod does not name them.
type deviceClaims map[types.UID][]*events.DeviceClaim

func readDeviceClaims(state *cluster.State) deviceClaims {
	claims := deviceClaims{}
	for _, claim := range slices.SortedFunc(cluster.All[*events.DeviceClaim](state), func(a, b *events.DeviceClaim) int { return cmp.Compare(a.UID, b.UID) }) {
		for _, pod := range claim.ReservedFor {
			claims[pod] = append(claims[pod], claim)
		}
	}
	return claims
}

// release returns what the claims' controller does when a pod has gone.
func (dc deviceClaims) release(state *cluster.State, pod *events.Pod) (facts []events.Event) {
	for _, was := range dc[pod.UID] {
		claim, exists := state.Fact(was.UID).(*events.DeviceClaim)
		if !exists || claim.Owner == pod.UID {
			facts = append(facts, &events.Gone{UID: was.UID})
			continue
		}
		shared := *claim
		shared.ReservedFor = slices.DeleteFunc(slices.Clone(claim.ReservedFor), func(user types.UID) bool { return user == pod.UID })
		if len(shared.ReservedFor) == 0 {
			shared.Allocation = nil
		}
		facts = append(facts, &shared)
	}
	return facts
}

// renew gives a replacement the claims that a pod had, and returns those that are made for it.
func (dc deviceClaims) renew(c *trial.Cluster, old, fresh *events.Pod) (facts []events.Event) {
	if len(dc[old.UID]) > 0 {
		fresh.Devices = nil
	}
	for _, claim := range dc[old.UID] {
		owned := claim.Owner == old.UID
		if owned {
			claim = &events.DeviceClaim{Object: c.NewObject(claim.Namespace, claim.Name), Owner: fresh.UID, Spec: claim.Spec}
			facts = append(facts, claim)
		}
		fresh.Devices = append(fresh.Devices, events.ClaimRef{Name: claim.Name, Owned: owned})
		dc[fresh.UID] = append(dc[fresh.UID], claim)
	}
	return facts
}
