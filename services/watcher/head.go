package watcher

import (
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// headLabels each pick the member of some framework that the rest are useless without.
var headLabels = []labels.Set{
	{"spark-role": "driver"},
	{"ray.io/node-type": "head"},
	{"component": "jobmanager", "type": "flink-native-kubernetes"},
	{"training.kubeflow.org/job-role": "master"},
	// An elastic PyTorchJob has no master, and its workers meet at the first of them.
	{"training.kubeflow.org/operator-name": "pytorchjob-controller", "training.kubeflow.org/replica-index": "0"},
	// So do those of a JobSet, as a TrainJob's torchrun.
	{"jobset.sigs.k8s.io/job-index": "0", batchv1.JobCompletionIndexAnnotation: "0"},
}

func isHead(pod *corev1.Pod, automatic bool) bool {
	// Without a PodGroup for each replica, all of a LeaderWorkerSet's leaders share one, and none needs another.
	if pod.Labels["leaderworkerset.sigs.k8s.io/worker-index"] == "0" && !automatic {
		return true
	}
	for _, set := range headLabels {
		if labels.ValidatedSetSelector(set).Matches(labels.Set(pod.Labels)) {
			return true
		}
	}
	return false
}

func replicaSizeOf(pod *corev1.Pod) int {
	text, given := pod.Annotations["leaderworkerset.sigs.k8s.io/size"]
	if !given {
		return 0
	}
	size, _ := strconv.ParseInt(text, 10, 32) // anything else says nothing
	return int(max(0, size))
}

func ownerPodOf(pod *corev1.Pod) types.UID {
	for _, owner := range pod.OwnerReferences {
		if owner.Kind == "Pod" && owner.APIVersion == "v1" {
			return owner.UID
		}
	}
	return ""
}
