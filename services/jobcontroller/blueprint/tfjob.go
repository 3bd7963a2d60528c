package blueprint

import (
	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

const psTask = "ps"

// tfConfig is the value of TF_CONFIG.
type tfConfig[Cluster any] struct {
	Cluster     Cluster `json:"cluster"`
	Task        tfTask  `json:"task"`
	Environment string  `json:"environment,omitempty"`
}

type tfTask struct {
	Type  string `json:"type"`
	Index int    `json:"index"`
}

func (c tfConfig[Cluster]) variable() corev1.EnvVar { return text("TF_CONFIG", string(events.JSON(c))) }

// sparseCluster shows a pod only those that it talks to, so that workers can come and go.
type sparseCluster struct {
	Worker map[int]string `json:"worker"`
	PS     []string       `json:"ps"`
}

type tfJob struct {
	trainingJob
	*training.TFJob
}

func (j tfJob) introduce(pod *corev1.Pod, slot events.Slot) {
	if j.Replicas() == 1 {
		return
	}
	main, task := pointersTo(pod.Spec.Containers).named(training.TFJobDefaultContainerName), tfTask{slot.Task, slot.Index}
	if j.Spec.EnableDynamicWorker {
		main.setEnv(tfConfig[sparseCluster]{Cluster: j.sparseCluster(slot), Task: task}.variable())
		return
	}
	cluster := map[string][]string{}
	for name := range j.roles {
		cluster[name] = j.addresses(name)
	}
	main.setEnv(tfConfig[map[string][]string]{Cluster: cluster, Task: task, Environment: "cloud"}.variable())
}

func (j tfJob) sparseCluster(slot events.Slot) sparseCluster {
	switch slot.Task {
	case psTask:
		return sparseCluster{Worker: map[int]string{}, PS: []string{j.addressOf(slot)}}
	case workerTask:
		return sparseCluster{Worker: map[int]string{slot.Index: j.addressOf(slot)}, PS: j.addresses(psTask)}
	}
	return sparseCluster{Worker: map[int]string{}, PS: []string{}}
}

func (j tfJob) addresses(task string) []string {
	if j.roles[task] == nil {
		return nil
	}
	addresses := make([]string, *j.roles[task].Replicas)
	for index := range addresses {
		addresses[index] = j.addressOf(events.Slot{Task: task, Index: index})
	}
	return addresses
}

func (j tfJob) addressOf(slot events.Slot) string {
	return address(slot.PodName(j.Name)+"."+j.Namespace+".svc", j.port(slot.Task, training.TFJobDefaultPortName))
}
