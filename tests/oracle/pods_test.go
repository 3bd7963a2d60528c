package oracle

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

var namespaces = []string{sim.Namespace, "research", "staging"}

// drawPodRules draws a cluster for every rule that involves no claim.
func drawPodRules(d dice) *scenario {
	s := &scenario{}
	for _, name := range namespaces {
		namespace := &corev1.Namespace{ObjectMeta: named(name)}
		namespace.Labels = map[string]string{corev1.LabelMetadataName: name, "tier": pick(d, "gold", "silver")}
		s.others = append(s.others, namespace)
	}
	s.addNodes(d)
	for _, node := range s.nodes {
		d.varyNode(node)
		d.sizeNode(node)
	}
	for i := range d.between(len(s.nodes), 3*len(s.nodes)) {
		s.addBoundPod(d, fmt.Sprint("bound-", i))
	}
	for i := range candidatesPerCluster {
		pod := d.labelledPod(fmt.Sprint("candidate-", i))
		d.addTolerations(pod)
		// Each rule is rare enough that it is often the only one to refuse a node.
		for _, add := range []func(*corev1.Pod){d.addRequests, d.addPorts, d.addNodeRules, d.addAffinity, d.addAntiAffinity, d.addSpread} {
			if d.oneIn(3) {
				add(pod)
			}
		}
		if d.oneIn(10) {
			needFeature(pod)
		}
		s.candidates = append(s.candidates, created(pod))
	}
	return s
}

func (d dice) labelledPod(name string) *corev1.Pod {
	pod := newPod(name)
	pod.Namespace = pick(d, sim.Namespace, sim.Namespace, pick(d, namespaces...))
	pod.Labels = map[string]string{"app": pick(d, apps...)}
	if !d.oneIn(4) {
		pod.Labels[revisionKey] = pick(d, "1", "2")
	}
	return pod
}

func (s *scenario) addBoundPod(d dice, name string) {
	pod := d.labelledPod(name)
	d.addRequests(pod)
	if d.oneIn(2) {
		d.addPorts(pod)
	}
	if d.oneIn(8) {
		d.addAntiAffinity(pod)
	}
	if d.oneIn(8) {
		d.addAffinity(pod) // which must bind no other pod
	}
	// The watcher keeps more of a gang's members than of other pods.
	if d.oneIn(3) {
		pod.Spec.SchedulerName = events.SchedulerName
		pod.Annotations = map[string]string{scheduling.KubeGroupNameAnnotationKey: "neighbours"}
	}
	pod = s.run(pod, pick(d, s.nodes...))
	pod.DeletionTimestamp = d.deletion(5)
	if d.oneIn(6) {
		pod.Status.Phase = pick(d, corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed)
	}
	if d.oneIn(3) {
		d.resize(pod)
	}
}
