package oracle

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

// coolDown outlasts whatever the allocator keeps for a gang that has gone.
const coolDown = time.Minute

// askMuster submits each candidate once for each node, to one Muster, so that what it caches is checked too.
func askMuster(s *scenario) map[question]verdict {
	muster := sim.New(sim.Settings())
	muster.Paused = true
	var objects []metav1.Object
	for _, o := range s.cluster() {
		if node, isNode := o.(*corev1.Node); isNode {
			node.Status.Allocatable[ticketTo(node)] = resource.MustParse("1")
		}
		objects = append(objects, o)
	}
	muster.Apply(objects...)
	verdicts := map[question]verdict{}
	for i, q := range s.questions() {
		verdicts[q] = submit(muster, s, q, fmt.Sprint("gang-", i))
	}
	return verdicts
}

// ticketTo is a resource that only one node has. Unlike a selector, it pins a pod without changing which nodes topology spread counts.
func ticketTo(node *corev1.Node) corev1.ResourceName {
	return corev1.ResourceName("example.com/" + node.Name)
}

func submit(muster *sim.Sim, s *scenario, q question, gang string) verdict {
	pod, group := q.pod.DeepCopy(), sim.PodGroup(gang, 1)
	group.Namespace, pod.Spec.SchedulerName = pod.Namespace, events.SchedulerName
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, scheduling.KubeGroupNameAnnotationKey, gang)
	main := &pod.Spec.Containers[0].Resources
	if main.Requests == nil {
		main.Requests = corev1.ResourceList{}
	}
	main.Requests[ticketTo(q.node)] = resource.MustParse("1")

	muster.Apply(pod)
	muster.Apply(append(adopted(s, q.pod, pod), group)...)
	defer muster.Advance(coolDown)
	defer muster.Delete(pod, group)
	member := muster.State.Pods[pod.UID]
	if member.Assignment.Node == q.node.Name {
		return fits
	}
	return verdict(events.JSON(muster.State.Why(member.Gang)))
}

// adopted returns the claims of a candidate as those of its submitted copy, which has a new UID.
func adopted(s *scenario, candidate, submitted *corev1.Pod) (claims []metav1.Object) {
	for _, o := range s.others {
		if metav1.IsControlledBy(o, candidate) {
			claim := o.DeepCopyObject().(object)
			claim.SetOwnerReferences(ownedBy(submitted))
			claims = append(claims, claim)
		}
	}
	return claims
}
