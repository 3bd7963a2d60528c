package oracle

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/internal/sim"
)

func (d dice) sizeNode(node *corev1.Node) {
	node.Status.Allocatable = sim.Resources(
		fmt.Sprint("cpu=", d.between(3, 8)), fmt.Sprintf("memory=%dGi", d.between(3, 8)),
		pick(d, "pods=3", "pods=110", "pods=110", "pods=110", "pods=110"), pick(d, "ephemeral-storage=1Gi", "ephemeral-storage=3Gi"),
	)
	if !d.oneIn(3) {
		node.Status.Allocatable[sim.GPU] = sim.Resources(pick(d, "gpu=0", "gpu=1", "gpu=2"))[sim.GPU]
	}
}

// compute comes in round amounts, so that exact fits are common.
func (d dice) compute() corev1.ResourceList {
	return sim.Resources(pick(d, "cpu=0", "cpu=500m", "cpu=1", "cpu=2"), pick(d, "memory=0", "memory=512Mi", "memory=1Gi", "memory=2Gi"))
}

func (d dice) addRequests(pod *corev1.Pod) {
	spec := &pod.Spec
	main := &spec.Containers[0].Resources
	main.Requests = d.compute()
	if d.oneIn(4) {
		main.Limits = sim.Resources(pick(d, "gpu=1", "ephemeral-storage=1Gi")) // a limit stands for a missing request
	}
	for i := range pick(d, 0, 0, 1, 2, 3) {
		container := d.initContainer(fmt.Sprint("init-", i))
		container.Resources.Requests = d.compute()
		spec.InitContainers = append(spec.InitContainers, container)
	}
	if d.oneIn(5) {
		spec.Overhead = d.compute()
	}
	if len(spec.InitContainers) == 0 && d.oneIn(3) {
		spec.Resources = &corev1.ResourceRequirements{Requests: sim.Resources(some(d, d.between(1, 2), "cpu=3", "memory=3Gi")...)}
	}
}

// initContainer is a sidecar half the time.
func (d dice) initContainer(name string) corev1.Container {
	container := corev1.Container{Name: name, Image: "image"}
	if d.oneIn(2) {
		container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	return container
}

// resize makes what the kubelet has granted and applied differ from the spec.
func (d dice) resize(pod *corev1.Pod) {
	status := &pod.Status
	statusOf := func(container corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{Name: container.Name, AllocatedResources: d.compute(), Resources: &corev1.ResourceRequirements{Requests: d.compute()}}
	}
	status.ContainerStatuses = []corev1.ContainerStatus{statusOf(pod.Spec.Containers[0])}
	for _, container := range pod.Spec.InitContainers {
		status.InitContainerStatuses = append(status.InitContainerStatuses, statusOf(container))
	}
	if pod.Spec.Resources != nil {
		status.AllocatedResources = d.compute()
		status.Resources = &corev1.ResourceRequirements{Requests: sim.Resources(pick(d, "cpu=2", "cpu=4"), pick(d, "memory=2Gi", "memory=4Gi"))}
	}
	if d.oneIn(2) {
		reason := pick(d, corev1.PodReasonInfeasible, corev1.PodReasonDeferred)
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: reason}}
	}
}

func (d dice) addPorts(pod *corev1.Pod) {
	var ports []corev1.ContainerPort
	for _, number := range some(d, d.between(1, 2), int32(80), 443) {
		ports = append(ports, corev1.ContainerPort{
			ContainerPort: number, HostPort: pick(d, 0, number, number, number),
			HostIP: pick(d, "", "0.0.0.0", "192.0.2.1", "192.0.2.2"), Protocol: pick(d, "", corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP),
		})
	}
	pod.Spec.HostNetwork = d.oneIn(5) // which makes every port a host port
	if d.oneIn(3) {
		container := d.initContainer("listener")
		container.Ports = ports
		pod.Spec.InitContainers = slices.Insert(pod.Spec.InitContainers, 0, container)
	} else {
		pod.Spec.Containers[0].Ports = ports
	}
}
