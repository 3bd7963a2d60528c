package suspects

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// gpuCondition matches the types of those that mean nothing to a pod without a GPU. An Xid is an error of NVIDIA's driver.
var gpuCondition = regexp.MustCompile(`(?i)gpu|xid`)

// observeSilence has all silent nodes judged anew when there is one more, since they may now be many.
func (j *Judge) observeSilence(changes *cluster.Changes) {
	if len(j.state.Silent) == 0 {
		return
	}
	for node := range changes.Nodes {
		if j.state.Silent.Has(node) && (node.Record == nil || !slices.ContainsFunc(node.Record.Symptoms, like(events.Symptom{Fault: events.Unreachable}))) {
			j.due.AddAll(j.state.Silent)
			return
		}
	}
}

// followSymptoms keeps the age of those that go on, and makes incidents of those that are over.
func (j *Judge) followSymptoms(node *cluster.Node, s *events.Suspicion) {
	fresh := slices.Concat(j.ownSymptoms(node), j.deviceSymptoms(node))
	var lasting []events.Symptom
	for _, old := range s.Symptoms {
		if at := slices.IndexFunc(fresh, like(old)); at >= 0 {
			fresh[at].Since, fresh[at].Excused = old.Since, old.Excused
			lasting = append(lasting, fresh[at])
			fresh = slices.Delete(fresh, at, at+1)
		} else if !old.Excused {
			old.Lingers = old.Lingers && !slices.ContainsFunc(old.Pods, j.runs) // or else its device has recovered
			note(s, events.Incident{Symptom: old, At: j.state.Now})
		}
	}
	s.Symptoms = slices.Concat(lasting, fresh)
	for i := range s.Symptoms {
		if symptom := &s.Symptoms[i]; symptom.Fault == events.Unreachable && !symptom.Excused {
			symptom.Excused = j.state.SilentWithMany(node)
		}
	}
}

func like(a events.Symptom) func(events.Symptom) bool {
	return func(b events.Symptom) bool { return a.Fault == b.Fault && a.Name == b.Name }
}

func (j *Judge) runs(uid types.UID) bool {
	pod := j.state.Pods[uid]
	return pod != nil && pod.Stage == cluster.Bound
}

// ownSymptoms are those that the node's fact shows.
func (j *Judge) ownSymptoms(node *cluster.Node) (found []events.Symptom) {
	if node.Unreachable {
		neverReported := len(node.Allocatable) == 0
		found = append(found, events.Symptom{Fault: events.Unreachable, Since: j.state.Now, Excused: neverReported})
	}
	for _, condition := range node.Conditions {
		if slices.Contains(j.badConditions, condition) {
			starting := strings.HasSuffix(condition, string(corev1.NodeReady)) && len(node.Members) == 0
			found = append(found, events.Symptom{
				Fault: events.BadCondition, Name: condition, Since: j.state.Now, Excused: starting, OfDevices: gpuCondition.MatchString(condition),
			})
		}
	}
	return found
}

// deviceSymptoms are those of the devices that members have.
func (j *Judge) deviceSymptoms(node *cluster.Node) (found []events.Symptom) {
	add := func(symptom events.Symptom, pod types.UID) {
		at := slices.IndexFunc(found, like(symptom))
		if at < 0 {
			symptom.Since = j.state.Now
			at, found = len(found), append(found, symptom)
		}
		found[at].Pods = slices.Compact(append(found[at].Pods, pod))
	}
	for _, pod := range slices.SortedFunc(slices.Values(node.Members), func(a, b *cluster.Pod) int { return cmp.Compare(a.UID, b.UID) }) {
		if pod.Mishap.Fault == events.UnhealthyDevice {
			add(j.unhealthyDevice(node, pod.Pod), pod.UID)
		}
		for _, key := range j.taintsOf(pod.Pod) {
			add(events.Symptom{Fault: events.TaintedDevice, Name: key}, pod.UID)
		}
	}
	return found
}

// unhealthyDevice lingers if nothing keeps the device from the next pod.
func (j *Judge) unhealthyDevice(node *cluster.Node, pod *events.Pod) events.Symptom {
	withdrawn := (j.taints.claims[pod.UID] == nil && node.Degraded) || len(j.taintsOf(pod)) > 0
	return events.Symptom{Fault: events.UnhealthyDevice, Name: pod.Mishap.Name, Since: j.state.Now, Lingers: !withdrawn}
}
