package oracle

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/muster-scheduler/muster/internal/sim"
)

const (
	diskDriver = "disk.example.com"
	// poolDriver publishes how much capacity it has left.
	poolDriver = "pool.example.com"
)

// The storage classes.
const (
	localClass     = "local"
	zonalClass     = "zonal"
	pooledClass    = "pooled"
	immediateClass = "immediate"
)

var drivers = []string{diskDriver, poolDriver}

// storage draws volumes and claims into a scenario.
type storage struct {
	dice
	*scenario
	// claims are those that any pod may use.
	claims []string
}

func drawVolumes(d dice) *scenario {
	s := &storage{dice: d, scenario: &scenario{}}
	s.addNodes(d)
	s.addDrivers()
	s.addClasses()
	for i := range d.between(2, 8) {
		s.addFreeVolume(fmt.Sprint("free-", i))
	}
	for i := range 12 {
		s.claims = append(s.claims, s.addClaim(fmt.Sprint("claim-", i)).Name)
	}
	for i := range d.between(1, 4) {
		pod := newPod(fmt.Sprint("bound-", i))
		s.mountClaims(pod, d.between(1, 2))
		pod = s.run(pod, pick(d, s.nodes...))
		pod.DeletionTimestamp, pod.Status.Phase = d.deletion(5), pick(d, corev1.PodRunning, corev1.PodRunning, corev1.PodSucceeded)
	}
	for i := range candidatesPerCluster {
		pod := newPod(fmt.Sprint("candidate-", i))
		s.mountClaims(pod, pick(d, 0, 1, 1, 1, 2, 2, 3))
		if len(pod.Spec.Volumes) == 0 || d.oneIn(6) {
			s.mountEphemeralClaim(pod)
		}
		s.candidates = append(s.candidates, created(pod))
	}
	return s.scenario
}

func (s *storage) size() corev1.ResourceList {
	return sim.Resources(pick(s.dice, "storage=1Gi", "storage=2Gi", "storage=3Gi"))
}

func (s *storage) addDrivers() {
	for _, name := range drivers {
		s.others = append(s.others, &storagev1.CSIDriver{ObjectMeta: named(name), Spec: storagev1.CSIDriverSpec{
			StorageCapacity: new(name == poolDriver), PreventPodSchedulingIfMissing: new(s.oneIn(3)),
		}})
	}
	for _, node := range s.nodes {
		installed := &storagev1.CSINode{ObjectMeta: named(node.Name)}
		for _, name := range some(s.dice, pick(s.dice, 1, 2, 2, 2), drivers...) {
			limit := pick(s.dice, nil, &storagev1.VolumeNodeResources{}, &storagev1.VolumeNodeResources{Count: new(int32(s.between(0, 3)))},
				&storagev1.VolumeNodeResources{Count: new(int32(1))})
			installed.Spec.Drivers = append(installed.Spec.Drivers, storagev1.CSINodeDriver{Name: name, NodeID: node.Name, Allocatable: limit})
		}
		if !s.oneIn(10) {
			s.others = append(s.others, installed)
		}
	}
}

func (s *storage) addClasses() {
	add := func(name, provisioner string, mode storagev1.VolumeBindingMode) *storagev1.StorageClass {
		class := &storagev1.StorageClass{ObjectMeta: named(name), Provisioner: provisioner, VolumeBindingMode: &mode}
		s.others = append(s.others, class)
		return class
	}
	add(localClass, volume.NotSupportedProvisioner, storagev1.VolumeBindingWaitForFirstConsumer)
	add(pooledClass, poolDriver, storagev1.VolumeBindingWaitForFirstConsumer)
	add(immediateClass, diskDriver, storagev1.VolumeBindingImmediate)
	add(zonalClass, diskDriver, storagev1.VolumeBindingWaitForFirstConsumer).AllowedTopologies = []corev1.TopologySelectorTerm{{
		MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: corev1.LabelTopologyZone, Values: some(s.dice, 2, zones...)}},
	}}[:s.IntN(2)]
	for _, zone := range zones {
		inZone := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelTopologyZone: zone}}
		size, largest := s.size(), s.size()
		s.others = append(s.others, &storagev1.CSIStorageCapacity{
			ObjectMeta: namespaced(zone), StorageClassName: pooledClass, NodeTopology: pick(s.dice, inZone, inZone, inZone, inZone, nil, &metav1.LabelSelector{}),
			Capacity: pick(s.dice, size.Storage(), size.Storage(), size.Storage(), nil), MaximumVolumeSize: pick(s.dice, nil, nil, largest.Storage()),
		})
	}
}

// addVolume adds one that reaches one node, some zones by its affinity or by its labels, or every node.
func (s *storage) addVolume(name, class string) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: named(name), Spec: corev1.PersistentVolumeSpec{
		StorageClassName: class, Capacity: s.size(), VolumeMode: new(corev1.PersistentVolumeFilesystem),
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce, corev1.ReadWriteMany, corev1.ReadWriteOncePod}[:pick(s.dice, 1, 3, 3)],
	}}
	pv.Labels = map[string]string{"speed": pick(s.dice, "fast", "slow")}
	switch class {
	case localClass:
		pv.Spec.Local = &corev1.LocalVolumeSource{Path: "/data"}
	case pooledClass:
		pv.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: poolDriver, VolumeHandle: name}
	default:
		pv.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: diskDriver, VolumeHandle: name}
	}
	switch inZones := some(s.dice, s.between(1, 2), zones...); {
	case class == localClass:
		pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: nodesWith(corev1.LabelHostname, pick(s.dice, s.nodes...).Name)}
	case s.oneIn(3):
		pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: nodesWith(corev1.LabelTopologyZone, inZones...)}
	case strings.HasPrefix(name, "volume-of-claim") && s.oneIn(3): // kube-scheduler overlooks these labels on free and ephemeral volumes
		pv.Labels[pick(s.dice, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone)] = strings.Join(inZones, "__")
	}
	if pv.Spec.CSI != nil && s.oneIn(4) {
		s.others = append(s.others, &storagev1.VolumeAttachment{ObjectMeta: named(name), Spec: storagev1.VolumeAttachmentSpec{
			Attacher: pv.Spec.CSI.Driver, NodeName: pick(s.dice, s.nodes...).Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &name},
		}})
	}
	s.others = append(s.others, pv)
	return pv
}

func (s *storage) addFreeVolume(name string) {
	pv := s.addVolume(name, pick(s.dice, localClass, localClass, localClass, zonalClass))
	pv.Status.Phase, pv.DeletionTimestamp = corev1.VolumeAvailable, s.deletion(12)
	switch s.IntN(12) {
	case 0:
		pv.Status.Phase = corev1.VolumeReleased
	case 1:
		pv.Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
	case 2:
		pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: sim.Namespace, Name: strings.Replace(name, "free", "claim", 1)}
		if pv.Spec.Local == nil { // out of its reach, kube-scheduler would have another provisioned, and Muster would not
			pv.Spec.NodeAffinity = nil
		}
	}
}

func (s *storage) addClaim(name string) *corev1.PersistentVolumeClaim {
	class := pick(s.dice, localClass, localClass, zonalClass, zonalClass, zonalClass, pooledClass, pooledClass, immediateClass)
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: namespaced(name), Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &class, Resources: corev1.VolumeResourceRequirements{Requests: s.size()}, VolumeMode: new(corev1.PersistentVolumeFilesystem),
		AccessModes: some(s.dice, 1, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadWriteMany, corev1.ReadWriteOncePod),
	}}
	claim.DeletionTimestamp, claim.Status.Phase = s.deletion(40), corev1.ClaimPending
	switch {
	case s.oneIn(2):
		pv := s.addVolume("volume-of-"+name, class)
		pv.Spec.ClaimRef, pv.Status.Phase = &corev1.ObjectReference{Namespace: claim.Namespace, Name: name}, corev1.VolumeBound
		claim.Spec.VolumeName, claim.Status.Phase = pv.Name, corev1.ClaimBound
		claim.Annotations = map[string]string{volume.AnnBindCompleted: "yes"}
	case class != localClass && s.oneIn(6):
		claim.Annotations = map[string]string{volume.AnnSelectedNode: pick(s.dice, s.nodes...).Name}
	case class == localClass && s.oneIn(4):
		claim.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"speed": "fast"}}
	}
	s.others = append(s.others, claim)
	return claim
}

func (s *storage) mountClaims(pod *corev1.Pod, count int) {
	for _, name := range some(s.dice, count, s.claims...) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	}
}

// mountEphemeralClaim now and then leaves the claim without its owner, as if another pod had left it behind.
func (s *storage) mountEphemeralClaim(pod *corev1.Pod) {
	claim := s.addClaim(pod.Name + "-scratch")
	if !s.oneIn(10) {
		claim.OwnerReferences = ownedBy(pod)
	}
	source := corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: *claim.Spec.DeepCopy()}}}
	pod.Spec.Volumes = slices.Insert(pod.Spec.Volumes, 0, corev1.Volume{Name: "scratch", VolumeSource: source})
}
