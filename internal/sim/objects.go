package sim

import (
	"maps"
	"strings"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// Namespace is where the objects made here live.
const Namespace = "default"

// GPU is the resource that "gpu" stands for in Resources.
const GPU corev1.ResourceName = "nvidia.com/gpu"

// Resources reads amounts such as "cpu=4", "gpu=8".
func Resources(amounts ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, amount := range amounts {
		name, quantity, _ := strings.Cut(amount, "=")
		if name == "gpu" {
			name = string(GPU)
		}
		list[corev1.ResourceName(name)] = resource.MustParse(quantity)
	}
	return list
}

// Node has 64 CPUs, 512 GiB and 110 pods, unless the amounts say otherwise.
func Node(name string, amounts ...string) *corev1.Node {
	has := Resources("cpu=64", "memory=512Gi", "pods=110")
	maps.Copy(has, Resources(amounts...))
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
		Status:     corev1.NodeStatus{Allocatable: has},
	}
}

// Silence makes a node what Kubernetes makes of one that has stopped reporting.
func Silence(node *corev1.Node, since time.Time) {
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.NewTime(since)}}
	for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: effect})
	}
}

// Queue has the amounts as its capability.
func Queue(name string, amounts ...string) *scheduling.Queue {
	return &scheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: scheduling.QueueSpec{Capability: Resources(amounts...)}}
}

// PodGroup is in the default queue.
func PodGroup(name string, minMember int) *scheduling.PodGroup {
	return &scheduling.PodGroup{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}, Spec: scheduling.PodGroupSpec{MinMember: int32(minMember)}}
}

// Pod is a member of a gang that requests the amounts. It has the labels "gang" and "role".
func Pod(name, gang, role string, amounts ...string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: Namespace, Name: name, Labels: map[string]string{"gang": gang, "role": role},
			Annotations: map[string]string{scheduling.KubeGroupNameAnnotationKey: gang, "volcano.sh/task-spec": role},
		},
		Spec: corev1.PodSpec{
			SchedulerName: events.SchedulerName,
			Containers:    []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: Resources(amounts...)}}},
		},
		Status: corev1.PodStatus{Phase: corev1.PodPending},
	}
}

// GatedMPIJob has a launcher that waits for its workers. Each kind of pod has the spec of the one given.
func GatedMPIJob(name string, workers int, worker, launcher *corev1.Pod) *mpi.MPIJob {
	return &mpi.MPIJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name, Generation: 1},
		Spec: mpi.MPIJobSpec{
			LauncherCreationPolicy: mpi.LauncherCreationPolicyWaitForWorkersReady,
			MPIReplicaSpecs: map[mpi.MPIReplicaType]*mpi.ReplicaSpec{
				mpi.MPIReplicaTypeWorker:   {Replicas: new(int32(workers)), Template: corev1.PodTemplateSpec{Spec: worker.Spec}},
				mpi.MPIReplicaTypeLauncher: {Template: corev1.PodTemplateSpec{Spec: launcher.Spec}},
			},
		},
	}
}
