package blueprint

import (
	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// introducePaddle sets up collective training or, if the job has masters, training with parameter servers.
func (j trainingJob) introducePaddle(pod *corev1.Pod, slot events.Slot) {
	all, first := pointersTo(pod.Spec.Containers), events.Slot{Task: workerTask}
	if j.roles[masterTask] != nil {
		first.Task = masterTask
	}
	all.setEnv(unbuffered, text("PADDLE_JOB_ID", j.model.Name), number("PADDLE_NNODES", j.Replicas()))
	host := first.PodName(j.model.Name)
	if slot == first { // Paddle knows that it is the master by its own address
		all.setEnv(corev1.EnvVar{Name: "POD_IP_DUMMY", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"}}})
		host = "$(POD_IP_DUMMY)"
	}
	all.setEnv(text("PADDLE_MASTER", address(host, j.port(first.Task, training.PaddleJobDefaultPortName))))
	if slot.Task == masterTask {
		all.setEnv(number("PADDLE_SERVER_NUM", 1))
	} else if first.Task == masterTask {
		all.setEnv(number("PADDLE_TRAINER_NUM", 1))
	}
}
