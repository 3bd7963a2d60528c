package simtest

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

// editNodes changes the nodes' health. It adds none of the taints that Kubernetes would.
func (p *player) editNodes(verb string, c sim.Command) {
	var nodes []metav1.Object
	for _, name := range c.Words {
		node := sim.Get(p.Sim, sim.Node(name)).DeepCopy()
		switch conditions := &node.Status.Conditions; verb {
		case "silence":
			*conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.NewTime(p.Now())}}
		case "condition":
			kind, status, _ := strings.Cut(c.Amounts[0], "=")
			*conditions = append(*conditions, corev1.NodeCondition{Type: corev1.NodeConditionType(kind), Status: corev1.ConditionStatus(status)})
		case "heal":
			*conditions = nil
		case "clear":
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, events.ClearAnnotation, p.Now().String())
		}
		nodes = append(nodes, node)
	}
	p.Apply(nodes...)
}

// harmPods writes to the pods' status as a kubelet does.
func (p *player) harmPods(verb string, c sim.Command) {
	pods := p.podsNamed(c.Words)
	for _, pod := range pods {
		switch status := &pod.(*corev1.Pod).Status; verb {
		case "reject":
			status.Phase, status.Reason, status.Message = corev1.PodFailed, cmp.Or(c.Options["reason"], "UnexpectedAdmissionError"), "Pod was rejected: no"
		case "shutdown":
			status.Phase, status.Reason = corev1.PodFailed, "Terminated"
		case "terminate":
			pod.SetDeletionTimestamp(new(metav1.NewTime(p.Now().Add(30 * time.Second))))
		case "unhealthy":
			status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", AllocatedResourcesStatus: []corev1.ResourceStatus{{
				Name: sim.GPU, Resources: []corev1.ResourceHealth{{ResourceID: "gpu0", Health: corev1.ResourceHealthStatusUnhealthy}},
			}}}}
		}
	}
	p.Apply(pods...)
}

// describeAnew leaves out a Suspicion that differs only in the allocator's notes.
func (p *player) describeAnew(s *events.Suspicion) string {
	line, last := describeSuspicion(s), cmp.Or(p.said[s.Node.Name], describeSuspicion(&events.Suspicion{Node: s.Node}))
	if p.said[s.Node.Name] = line; line == last {
		return ""
	}
	return line
}

func describeSuspicion(s *events.Suspicion) string {
	var symptoms []string
	for _, symptom := range s.Symptoms {
		symptoms = append(symptoms, describeSymptom(symptom))
	}
	switch {
	case len(symptoms) > 0:
		return fmt.Sprintf("%s is avoided: %s", s.Node.Name, strings.Join(symptoms, ", "))
	case s.Avoided() != nil:
		return fmt.Sprintf("%s is avoided until %s: %s", s.Node.Name, s.AvoidedUntil.Format(time.TimeOnly), describeSymptom(s.Last))
	case s.Suspect():
		return fmt.Sprintf("%s is tried last until %s", s.Node.Name, s.TriedLastUntil.Format("Jan 2 15:04"))
	}
	return s.Node.Name + " is not suspect"
}

func describeSymptom(symptom events.Symptom) string {
	words := []string{string(symptom.Fault), symptom.Name}
	for _, pod := range symptom.Pods {
		words = append(words, shortName(pod, events.Object{}))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
