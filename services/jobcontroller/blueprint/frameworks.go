package blueprint

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobspec"
)

// applyFrameworks applies those of a Volcano Job's plugins that each serve one framework.
func (j volcanoJob) applyFrameworks(pod *corev1.Pod, slot events.Slot) {
	if plugin := j.plugins.MPI; plugin != nil {
		j.applyMPI(plugin, pod, slot)
	}
	if plugin := j.plugins.PyTorch; plugin != nil && j.task(plugin.Master) != nil {
		j.applyPyTorch(plugin, pod, slot)
	}
	if plugin := j.plugins.TensorFlow; plugin != nil && (len(j.Spec.Tasks) > 1 || j.Spec.Tasks[0].Replicas > 1) {
		j.applyTensorFlow(plugin, pod, slot)
	}
	if plugin := j.plugins.Ray; plugin != nil && j.task(plugin.Head) != nil {
		j.applyRay(plugin, pod, slot)
	}
}

func (j volcanoJob) applyMPI(plugin *jobspec.MPIPlugin, pod *corev1.Pod, slot events.Slot) {
	all := pointersTo(pod.Spec.Containers, pod.Spec.InitContainers)
	all.open("mpijob-port", plugin.Port)
	if slot.Task == plugin.Master && j.task(plugin.Worker) != nil {
		all.setEnv(text("MPI_HOST", strings.Join(j.hosts(plugin.Worker), ",")))
	}
}

func (j volcanoJob) applyPyTorch(plugin *jobspec.PyTorchPlugin, pod *corev1.Pod, slot events.Slot) {
	master, size := j.host(j.task(plugin.Master), 0), 0
	for _, task := range j.model.Tasks {
		if task.Name == plugin.Master || task.Name == plugin.Worker {
			size += task.Replicas
		}
	}
	all := pointersTo(pod.Spec.Containers)
	all.open("pytorchjob-port", plugin.Port)
	all.setEnv(text("MASTER_ADDR", master), number("MASTER_PORT", plugin.Port), number("WORLD_SIZE", size))
	switch slot.Task {
	case plugin.Worker:
		all.setEnv(number("RANK", slot.Index+1))
		if plugin.WaitMaster {
			const listens = `nc -z "$1" "$2" || (echo >"/dev/tcp/$1/$2") 2>/dev/null` // an image has either nc or bash
			command := retryCommand(plugin.WaitMasterSeconds/2+1, listens, master, strconv.Itoa(plugin.Port))
			addInitContainer(pod, corev1.Container{Name: "wait-for-master", Image: plugin.WaitMasterImage, Command: command})
		}
	case plugin.Master:
		all.setEnv(number("RANK", 0))
	}
}

func (j volcanoJob) applyTensorFlow(plugin *jobspec.TensorFlowPlugin, pod *corev1.Pod, slot events.Slot) {
	types := map[string]string{plugin.PS: psTask, plugin.Worker: workerTask, plugin.Chief: "chief", plugin.Evaluator: "evaluator"}
	cluster := map[string][]string{}
	for name, kind := range types {
		task := j.task(name)
		if task == nil {
			continue
		}
		for index := range int(task.Replicas) {
			cluster[kind] = append(cluster[kind], address(j.host(task, index), plugin.Port))
		}
	}
	config := tfConfig[map[string][]string]{Cluster: cluster, Task: tfTask{cmp.Or(types[slot.Task], slot.Task), slot.Index}}
	pointersTo(pod.Spec.Containers).setEnv(config.variable())
}

type namedPort struct {
	name   string
	number int
}

func rayPorts(plugin *jobspec.RayPlugin) []namedPort {
	return []namedPort{{"gcs", plugin.Port}, {"dashboard", plugin.DashboardPort}, {"client-server", plugin.ClientPort}}
}

func (j volcanoJob) applyRay(plugin *jobspec.RayPlugin, pod *corev1.Pod, slot events.Slot) {
	var started containers
	var flags string
	switch slot.Task {
	case plugin.Head:
		started = pointersTo(pod.Spec.Containers).named(plugin.HeadContainer)
		flags = fmt.Sprintf("--head --block --dashboard-host=0.0.0.0 --port=%d --dashboard-port=%d --ray-client-server-port=%d",
			plugin.Port, plugin.DashboardPort, plugin.ClientPort)
		for _, port := range rayPorts(plugin) {
			started.open(port.name, port.number)
		}
	case plugin.Worker:
		started = pointersTo(pod.Spec.Containers).named(plugin.WorkerContainer)
		flags = "--block --address=" + address(j.host(j.task(plugin.Head), 0), plugin.Port)
	}
	for _, container := range started {
		container.Command = []string{"sh", "-c", "ray start " + flags}
	}
}

func (j volcanoJob) rayService() *corev1.Service {
	service := &corev1.Service{ObjectMeta: j.meta(j.Name+"-head-svc", nil), Spec: corev1.ServiceSpec{Selector: j.selector()}}
	service.Spec.Selector[batch.TaskSpecKey] = j.plugins.Ray.Head
	for _, port := range rayPorts(j.plugins.Ray) {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: port.name, Port: int32(port.number), TargetPort: intstr.FromString(port.name)})
	}
	return service
}
