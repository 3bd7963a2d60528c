package suspects

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

const (
	// maxRaces is how many a node may see within shortMemory before they count as any other refusal.
	maxRaces = 3
	// maxUnsuitable bounds the nodes that a gang remembers.
	maxUnsuitable = 32
)

var gangBackoff = core.Backoff{First: time.Second, Most: 5 * time.Minute}

// The kubelet's reasons that are about the pod, and those that come of a view of the node which was a moment old.
var (
	podReasons = []string{
		"AppArmor", "InitContainerRestartPolicyForbidden", "PodFeatureUnsupported", "PodLevelResourcesNotSupported", "PodOSNotSupported",
		"PodOSSelectorNodeLabelDoesNotMatch", "SMTAlignmentError", "SupplementalGroupsPolicyNotSupported", "SysctlForbidden",
	}
	raceReasons = []string{"NodeAffinity", "NodePorts", "TaintToleration", "VolumeAttachmentLimitExceeded"}
)

// takeMishaps acts once on each pod that its node has ended. One that still takes room is a matter for the symptoms.
func (j *Judge) takeMishaps(cases docket) {
	var accusing cluster.Set[string]
	var refused cluster.Set[*cluster.Gang]
	for _, uid := range slices.Sorted(maps.Keys(j.mishaps)) {
		pod, live := j.mishaps[uid], j.state.Pods[uid]
		node := j.state.ExistingNode(pod.Node)
		if node == nil {
			continue
		}
		s := j.open(cases, node)
		if counted := node.Record != nil && slices.Contains(node.Record.Counted, uid); counted || (pod.Mishap.Fault == events.UnhealthyDevice && live != nil && live.Location() != "") {
			continue
		}
		if live != nil {
			s.Counted = append(s.Counted, uid)
		}
		if incident, marks := j.incidentOf(node, s, pod); marks {
			if note(s, incident); isAccusation(incident) {
				accusing.Add(pod.Namespace)
			}
		}
		if gang := j.state.Gangs[groupOf(pod)]; pod.Mishap.Fault == events.RefusesPods && gang != nil && gang.Group != nil && !refused.Has(gang) {
			refused.Add(gang)
			j.backOff(gang, pod)
		}
	}
	clear(j.mishaps)
	for _, namespace := range slices.Sorted(maps.Keys(accusing)) {
		j.doubt(cases, namespace)
	}
}

func groupOf(pod *events.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Group}
}

func (j *Judge) incidentOf(node *cluster.Node, s *events.Suspicion, pod *events.Pod) (incident events.Incident, marks bool) {
	now, mishap := j.state.Now, pod.Mishap
	incident = events.Incident{Symptom: events.Symptom{Fault: mishap.Fault, Name: mishap.Name, Since: now, Lingers: true}, At: now}
	switch {
	case mishap.Fault == events.UnhealthyDevice:
		incident.Symptom = j.unhealthyDevice(node, pod)
	case mishap.Fault == events.ShutDown || mishap.Name == "NodeShutdown":
		incident.Fault, incident.Name = events.ShutDown, ""
	case slices.Contains(podReasons, mishap.Name):
		return incident, false
	case lostRace(node, pod) && (isTooFull(node, pod) || !keepsLosing(s, now)):
		incident.Race = true
	default:
		incident.Accuser, incident.Asked = events.Object{Namespace: pod.Namespace, Name: pod.Group}, pod.Needs.Requests
	}
	return incident, true
}

// lostRace knows that devices are allocated before the kubelet counts anything, so that too few of them bring no OutOf.
func lostRace(node *cluster.Node, pod *events.Pod) bool {
	if reason := pod.Mishap.Name; strings.HasPrefix(reason, "OutOf") || slices.Contains(raceReasons, reason) {
		return true
	}
	return slices.ContainsFunc(pod.Needs.Requests.Extended(), func(asked events.Amount) bool {
		return node.Foreign.Get(asked.Name) > 0 && lacks(node, asked)
	})
}

// isTooFull reports whether the log agrees that the pod does not fit. Its kubelet is then right, however often it says so.
func isTooFull(node *cluster.Node, pod *events.Pod) bool {
	return slices.ContainsFunc(pod.Needs.Requests, func(asked events.Amount) bool { return lacks(node, asked) })
}

func lacks(node *cluster.Node, asked events.Amount) bool {
	return node.Used.Get(asked.Name)+asked.Value > node.Allocatable.Get(asked.Name)
}

func keepsLosing(s *events.Suspicion, now time.Time) bool {
	races := 0
	for _, i := range s.Past {
		if i.Race && now.Sub(i.At) >= racePause {
			races++
		}
	}
	return races >= maxRaces
}

// backOff lets a gang try again at once the first time. A refusal spends no retry, so nothing else would slow it down.
func (j *Judge) backOff(gang *cluster.Gang, pod *events.Pod) {
	restraint, now := j.restraints.Of(gang), j.state.Now
	last, next := restraint.Refused, events.Refused{Times: 1, Bound: pod.Since, Until: now, Node: pod.Node, Message: pod.Mishap.Name}
	if pod.Mishap.Message != "" {
		next.Message += ": " + pod.Mishap.Message
	}
	if last.IsRecent(now) {
		next.Unsuitable = last.Unsuitable
		if next.Times, next.Bound = last.Times, last.Bound; pod.Since.After(last.Bound) {
			next.Times, next.Bound = last.Times+1, pod.Since
		}
		next.Until = now.Add(gangBackoff.After(next.Times))
	}
	if known := next.Unsuitable; slices.Contains(podReasons, pod.Mishap.Name) && !slices.Contains(known, pod.Node) {
		next.Unsuitable = slices.Concat(known[max(0, len(known)-maxUnsuitable+1):], []string{pod.Node})
	}
	restraint.Refused = next
	j.restraints.Set(gang, restraint)
}
