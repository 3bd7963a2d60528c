package watcher

import (
	"math"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
)

// inTree maps the volume plugins that were once part of Kubernetes to the CSI drivers that serve them now.
var inTree = csitranslation.New()

func projectVolumeClaim(claim *corev1.PersistentVolumeClaim) *events.VolumeClaim {
	fact := &events.VolumeClaim{
		Object: identify(claim), Owner: ptr.Deref(controllerOf(claim), events.Owner{}).UID, Spec: claim.Spec,
		Bound: claim.Spec.VolumeName != "" && metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted),
	}
	fact.Spec.DataSource, fact.Spec.DataSourceRef = nil, nil
	fact.Spec.StorageClassName = new(volume.GetPersistentVolumeClaimClass(claim))
	if fact.SelectedNode = claim.Annotations[volume.AnnSelectedNode]; fact.SelectedNode == "" {
		fact.Rejected = claim.Annotations[events.PlacementAnnotation]
	}
	switch {
	case claim.DeletionTimestamp != nil:
		fact.Unusable = "is being deleted"
	case claim.Status.Phase == corev1.ClaimLost:
		fact.Unusable = "has lost its volume"
	}
	return fact
}

func projectVolume(pv *corev1.PersistentVolume) *events.Volume {
	fact := &events.Volume{
		Object: identify(pv), Labels: pv.Labels, Spec: pv.Spec,
		Available: pv.Status.Phase == corev1.VolumeAvailable && pv.DeletionTimestamp == nil,
	}
	fact.Spec.PersistentVolumeSource, fact.Spec.MountOptions = corev1.PersistentVolumeSource{}, nil
	fact.Spec.StorageClassName = volume.GetPersistentVolumeClass(pv)
	source := pv.Spec.CSI
	if translated, err := inTree.TranslateInTreePVToCSI(logr.Discard(), pv); err == nil {
		source = translated.Spec.CSI
	}
	if source != nil {
		fact.Driver, fact.Handle = source.Driver, source.VolumeHandle
	}
	return fact
}

func projectStorageClass(class *storagev1.StorageClass) *events.StorageClass {
	fact := &events.StorageClass{
		Object: identify(class), Topologies: class.AllowedTopologies,
		WaitsForConsumer: ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer,
	}
	if driver, err := inTree.GetCSINameFromInTreeName(class.Provisioner); err == nil {
		fact.Driver = driver
	} else if class.Provisioner != volume.NotSupportedProvisioner {
		fact.Driver = class.Provisioner
	}
	return fact
}

func projectCSIDriver(driver *storagev1.CSIDriver) *events.CSIDriver {
	return &events.CSIDriver{
		Object: identify(driver), TracksCapacity: ptr.Deref(driver.Spec.StorageCapacity, false),
		MustBeOnNode: ptr.Deref(driver.Spec.PreventPodSchedulingIfMissing, false),
	}
}

func projectCSINode(node *storagev1.CSINode) *events.CSINode {
	fact := &events.CSINode{Object: identify(node), Drivers: map[string]*int32{}}
	for _, driver := range node.Spec.Drivers {
		fact.Drivers[driver.Name] = ptr.Deref(driver.Allocatable, storagev1.VolumeNodeResources{}).Count
	}
	return fact
}

func projectStorageCapacity(capacity *storagev1.CSIStorageCapacity) *events.StorageCapacity {
	largest := capacity.MaximumVolumeSize
	if largest == nil {
		largest = capacity.Capacity
	}
	if largest == nil {
		return nil
	}
	size := events.ResourcesOf(corev1.ResourceList{corev1.ResourceStorage: *largest}, math.MaxInt64)[0].Value
	return &events.StorageCapacity{Object: identify(capacity), Class: capacity.StorageClassName, Nodes: capacity.NodeTopology, Largest: size}
}

func projectAttachment(attachment *storagev1.VolumeAttachment) *events.Attachment {
	if attachment.Spec.Source.PersistentVolumeName == nil {
		return nil
	}
	return &events.Attachment{Object: identify(attachment), Node: attachment.Spec.NodeName, Volume: *attachment.Spec.Source.PersistentVolumeName}
}
