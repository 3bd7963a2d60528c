package blueprint

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/jobspec"
)

// The tasks that more than one of training-operator's kinds has.
const (
	masterTask = "master"
	workerTask = events.WorkerRole
)

// trainingJob is what PaddleJob, PyTorchJob and TFJob have in common.
type trainingJob struct {
	drawing
	jobspec.Training
	roles map[string]*training.ReplicaSpec // by task
}

func drawTrainingJob(d drawing, job metav1.Object) *Blueprint {
	j := trainingJob{drawing: d, Training: jobspec.TrainingOf(job), roles: map[string]*training.ReplicaSpec{}}
	for _, task := range d.model.Tasks {
		j.roles[task.Name] = j.Roles[training.ReplicaType(task.ReplicaType)]
	}
	policy := ptr.Deref(j.SchedulingPolicy, training.SchedulingPolicy{})
	b := &Blueprint{
		Group:   d.group(policy.Queue, policy.PriorityClass, (*corev1.ResourceList)(policy.MinResources)),
		Service: j.service, Companions: func() []metav1.Object { return nil },
	}
	b.Group.Annotations = job.GetAnnotations()
	var introduce func(*corev1.Pod, events.Slot) // tells a pod of its peers
	switch job := job.(type) {
	case *training.PaddleJob:
		introduce = j.introducePaddle
	case *training.PyTorchJob:
		introduce, b.Companions = pytorchJob{j, job}.introduce, pytorchJob{j, job}.autoscaler
	case *training.TFJob:
		introduce = tfJob{j, job}.introduce
	}
	b.Pod = func(slot events.Slot) *corev1.Pod {
		pod := j.member(slot)
		introduce(pod, slot)
		return pod
	}
	return b
}

// RoleLabels select the pods of one task of a PaddleJob, PyTorchJob or TFJob.
func RoleLabels(kind events.JobKind, job, task string) map[string]string {
	return map[string]string{training.OperatorNameLabel: strings.ToLower(string(kind)) + "-controller", training.JobNameLabel: job, training.ReplicaTypeLabel: task}
}

func (j trainingJob) slotLabels(slot events.Slot) map[string]string {
	labels := RoleLabels(j.model.Kind, j.model.Name, slot.Task)
	labels[training.ReplicaIndexLabel] = strconv.Itoa(slot.Index)
	return labels
}

func (j trainingJob) member(slot events.Slot) *corev1.Pod {
	role := j.roles[slot.Task]
	pod := j.pod(slot.PodName(j.model.Name), &role.Template, j.slotLabels(slot), map[string]string{batch.TaskSpecKey: slot.Task})
	pod.Finalizers = role.Template.Finalizers
	pod.Spec.SchedulerName, pod.Spec.RestartPolicy = cmp.Or(pod.Spec.SchedulerName, events.SchedulerName), podRestartPolicy(role.RestartPolicy)
	if role == j.Roles[j.Leader()] && (slot.Task != workerTask || (slot.Index == 0 && j.model.Kind != events.KindPaddle)) {
		pod.Labels[training.JobRoleLabel] = masterTask
	}
	return pod
}

func (j trainingJob) service(slot events.Slot) *corev1.Service {
	service := headlessService(j.meta(slot.PodName(j.model.Name), j.slotLabels(slot)), j.slotLabels(slot), false)
	for _, port := range j.ports(slot.Task) {
		// The ports of a Service need names, and a container's do not.
		name := cmp.Or(port.Name, strings.ToLower(string(cmp.Or(port.Protocol, corev1.ProtocolTCP)))+"-"+strconv.Itoa(int(port.ContainerPort)))
		sameNumber := func(other corev1.ServicePort) bool { return other.Port == port.ContainerPort }
		if !slices.ContainsFunc(service.Spec.Ports, sameNumber) {
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: name, Port: port.ContainerPort})
		}
	}
	return service
}

// ports are those of the container that trains. A task that the job has dropped has none.
func (j trainingJob) ports(task string) []corev1.ContainerPort {
	if j.roles[task] == nil {
		return nil
	}
	return pointersTo(j.roles[task].Template.Spec.Containers).named(jobkind.Named(j.model.Kind).Container)[0].Ports
}

// port returns the number of one that the kind's defaults give to every task.
func (j trainingJob) port(task, name string) int32 {
	ports := j.ports(task)
	return ports[slices.IndexFunc(ports, func(port corev1.ContainerPort) bool { return port.Name == name })].ContainerPort
}

func (j trainingJob) firstPod(task string) string {
	return events.Slot{Task: task}.PodName(j.model.Name)
}

func address[N int | int32](host string, port N) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

var unbuffered = text("PYTHONUNBUFFERED", "1")
