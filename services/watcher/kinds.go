package watcher

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/resourcequota"
)

const everywhere = metav1.NamespaceAll

var crds = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

type clients = *kube.Clients

// kinds is everything that the watcher reports.
var kinds = []kind{
	kindOf(projectNode, func(c clients) lister { return listerOf(c.CoreV1().Nodes()) }),
	kindOf(projectPod, func(c clients) lister { return listerOf(c.CoreV1().Pods(everywhere)) }),
	kindOf(projectNamespace, func(c clients) lister { return listerOf(c.CoreV1().Namespaces()) }),
	kindOf(resourcequota.Project, func(c clients) lister { return listerOf(c.CoreV1().ResourceQuotas(everywhere)) }),
	kindOf(projectPriorityClass, func(c clients) lister { return listerOf(c.SchedulingV1().PriorityClasses()) }),
	kindOf(projectDisruptionBudget, func(c clients) lister { return listerOf(c.PolicyV1().PodDisruptionBudgets(everywhere)) }),
	kindOf(projectLimitRange, func(c clients) lister { return listerOf(c.CoreV1().LimitRanges(everywhere)) }),
	kindOf(projectRuntimeClass, func(c clients) lister { return listerOf(c.NodeV1().RuntimeClasses()) }),

	kindOf(projectPodGroup, func(c clients) lister { return listerOf(c.Volcano.PodGroups(everywhere)) }),
	nativeGroupKind(),
	kindOf(projectQueue, func(c clients) lister { return listerOf(c.Volcano.Queues()) }),
	kindOf(projectCommand, func(c clients) lister { return listerOf(c.Bus.Commands(everywhere)) }),
	kindOf(projectHyperNode, func(c clients) lister { return listerOf(c.Topology.HyperNodes()) }),
	kindOf(projectPodGroupAPI, func(c clients) lister { return listerOf(c.Metadata.Resource(crds)) }),

	jobKind(events.KindVolcano), jobKind(events.KindPaddle), jobKind(events.KindPyTorch), jobKind(events.KindTF),
	kindOf(projectMPIJob, func(c clients) lister { return listerOf(c.MPI.KubeflowV2beta1().MPIJobs(everywhere)) }),
	kindOf(projectLauncher, func(c clients) lister { return listerOf(c.BatchV1().Jobs(everywhere)) }),

	kindOf(projectJobSet, func(c clients) lister { return listerOf(c.Dynamic.Resource(jobSets)) }),
	kindUnder(workloadSubject("ReplicaSet"), projectReplicaSet, func(c clients) lister { return listerOf(c.AppsV1().ReplicaSets(everywhere)) }),
	workloadKind("StatefulSet", appsv1.SchemeGroupVersion.WithResource("statefulsets")),
	workloadKind("DaemonSet", appsv1.SchemeGroupVersion.WithResource("daemonsets")),
	workloadKind("Job", batchv1.SchemeGroupVersion.WithResource("jobs")),

	kindOf(projectVolumeClaim, func(c clients) lister { return listerOf(c.CoreV1().PersistentVolumeClaims(everywhere)) }),
	kindOf(projectVolume, func(c clients) lister { return listerOf(c.CoreV1().PersistentVolumes()) }),
	kindOf(projectStorageClass, func(c clients) lister { return listerOf(c.StorageV1().StorageClasses()) }),
	kindOf(projectCSIDriver, func(c clients) lister { return listerOf(c.StorageV1().CSIDrivers()) }),
	kindOf(projectCSINode, func(c clients) lister { return listerOf(c.StorageV1().CSINodes()) }),
	kindOf(projectStorageCapacity, func(c clients) lister { return listerOf(c.StorageV1().CSIStorageCapacities(everywhere)) }),
	kindOf(projectAttachment, func(c clients) lister { return listerOf(c.StorageV1().VolumeAttachments()) }),

	kindOf(projectDeviceClaim, func(c clients) lister { return listerOf(c.ResourceV1().ResourceClaims(everywhere)) }),
	kindOf(projectDeviceSlice, func(c clients) lister { return listerOf(c.ResourceV1().ResourceSlices()) }),
	kindOf(projectDeviceClass, func(c clients) lister { return listerOf(c.ResourceV1().DeviceClasses()) }),
	kindOf(projectDeviceTaintRule, func(c clients) lister { return listerOf(c.ResourceV1().DeviceTaintRules()) }),
}

// Project returns the fact that the watcher would report about an object, or nil.
func Project(object metav1.Object) events.Fact {
	for _, k := range kinds {
		if fact := k.projectionOf(object).fact; fact != nil {
			return fact
		}
	}
	return nil
}
