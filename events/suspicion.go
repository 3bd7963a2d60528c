package events

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Suspicion is what the allocator holds against a node. One with only a Node ends the one before.
type Suspicion struct {
	Node Object `json:"node"`
	// Symptoms are what is wrong with it now, the oldest first.
	Symptoms []Symptom `json:"symptoms,omitempty"`
	// Last is its latest fault, which may be over. Faults counts the recent ones.
	Last   Symptom `json:"last,omitzero"`
	Faults int     `json:"faults,omitempty"`
	// AvoidedUntil is set while new pods are kept off it for a fault that nothing shows the end of, such as a refusal.
	AvoidedUntil time.Time `json:"avoidedUntil,omitzero"`
	// TriedLastUntil is when its faults are forgotten, unless there is another.
	TriedLastUntil time.Time `json:"triedLastUntil,omitzero"`
	// Cleared is the node's ClearAnnotation as it was last acted on.
	Cleared string `json:"cleared,omitempty"`
	// Past has the faults that are over, the oldest first. The summary above follows from them and the Symptoms.
	Past []Incident `json:"past,omitempty"`
	// Counted are the pods that still exist, and whose Mishap has been acted on.
	Counted []types.UID `json:"counted,omitempty"`
}

// Incident is a fault that is over, or that nothing shows the end of.
type Incident struct {
	Symptom
	// At is when it was last seen.
	At time.Time `json:"at"`
	// Accuser is the PodGroup of a refused pod, for as long as the fault may be the pod's own.
	Accuser Object `json:"accuser,omitzero"`
	// Asked is what that pod requested.
	Asked Resources `json:"asked,omitempty"`
	// Doubted is set if the accuser's namespace has been refused on other nodes too.
	Doubted bool `json:"doubted,omitempty"`
	// Race is set if the pod's room had been taken by one that Muster did not know of.
	Race bool `json:"race,omitempty"`
}

// ClearAnnotation has a node's past faults forgotten whenever its value changes.
const ClearAnnotation = "muster.sh/clear-faults"

// Empty reports whether there is nothing to remember.
func (s *Suspicion) Empty() bool { return !s.Suspect() && len(s.Past)+len(s.Counted) == 0 }

// Suspect reports whether the node is avoided or tried last.
func (s *Suspicion) Suspect() bool { return s.Avoided() != nil || s.Faults > 0 }

// Avoided returns why new pods are kept off the node, or nil. The Suspicion may be nil.
func (s *Suspicion) Avoided() *Symptom {
	switch {
	case s == nil:
		return nil
	case len(s.Symptoms) > 0:
		return &s.Symptoms[0]
	case !s.AvoidedUntil.IsZero():
		return &s.Last
	}
	return nil
}

// Cause is why a suspect node is avoided, or else tried last.
func (s *Suspicion) Cause() *Symptom { return cmp.Or(s.Avoided(), &s.Last) }

// Until is when a suspect node ceases to be avoided, or else tried last. It is zero while a symptom lasts.
func (s *Suspicion) Until() time.Time {
	switch {
	case len(s.Symptoms) > 0:
		return time.Time{}
	case s.AvoidedUntil.IsZero():
		return s.TriedLastUntil
	}
	return s.AvoidedUntil
}

// Rank puts the avoided first in a list, and among them those with a fault of their own before those that are silent with many.
func (s *Suspicion) Rank() int {
	switch why := s.Avoided(); {
	case why == nil:
		return 2
	case why.Excused:
		return 1
	}
	return 0
}

// Afflicting returns the oldest symptom that harms a pod which runs on the node, or nil. The Suspicion may be nil.
func (s *Suspicion) Afflicting(pod *Pod) *Symptom {
	if s == nil {
		return nil
	}
	for i := range s.Symptoms {
		if symptom := &s.Symptoms[i]; symptom.harms(pod) {
			return symptom
		}
	}
	return nil
}

// Symptom is one sign of a fault of a node.
type Symptom struct {
	Fault NodeFault `json:"fault"`
	Name  string    `json:"name,omitempty"`
	// Since is when the allocator first saw it.
	Since time.Time `json:"since,omitzero"`
	// Pods are the only ones that it harms. If there are none, it harms all or, if OfDevices is set, all that have a device.
	Pods      []types.UID `json:"pods,omitempty"`
	OfDevices bool        `json:"ofDevices,omitempty"`
	// Excused is set if it will leave no mark: the node fell silent with many others, or is starting up.
	Excused bool `json:"excused,omitempty"`
	// Lingers is set if the fault may well go on when nothing shows it any more, so that the node is avoided for a time.
	Lingers bool `json:"lingers,omitempty"`
}

func (s *Symptom) harms(pod *Pod) bool {
	if s.OfDevices {
		return len(pod.Devices)+len(pod.Needs.Requests.Extended()) > 0
	}
	return len(s.Pods) == 0 || slices.Contains(s.Pods, pod.UID)
}

// NodeFault is the kind of a Symptom.
type NodeFault string

// The faults.
const (
	Unreachable     NodeFault = "Unreachable"
	BadCondition    NodeFault = "BadCondition"    // Name is the condition's type
	UnhealthyDevice NodeFault = "UnhealthyDevice" // Name is the device
	TaintedDevice   NodeFault = "TaintedDevice"   // Name is the taint's key
	RefusesPods     NodeFault = "RefusesPods"     // Name is the kubelet's reason
	ShutDown        NodeFault = "ShutDown"
)

// Mishap is what its node has done to a bound pod: UnhealthyDevice, RefusesPods or ShutDown.
type Mishap struct {
	Fault NodeFault `json:"fault"`
	Name  string    `json:"name,omitempty"`
	// Message is the kubelet's, for a refusal.
	Message string `json:"message,omitempty"`
}

func (*Suspicion) Subject() string { return "muster.allocator.suspicion" }
