package events

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

// Phase is gang-admission's word on a PodGroup.
type Phase struct {
	Group Object                   `json:"group"`
	Phase scheduling.PodGroupPhase `json:"phase"`
	// Since is when the group entered the phase.
	Since time.Time `json:"since"`
	// Arrived is when the group was first seen. It orders groups created in the same second.
	Arrived time.Time `json:"arrived"`
	// Why is set for a Pending group.
	Why *Reason `json:"why,omitempty"`
}

// Placement is all that the allocator has under way for one gang. Its room is
// taken from the moment that it is recorded, and it outlives the PodGroup,
// because binds may still be in flight. An empty Placement ends the one before.
type Placement struct {
	Group Object `json:"group"`
	// MinMember is the PodGroup's at the time of the decision.
	MinMember int `json:"minMember,omitempty"`
	// At is when the first of Members was placed.
	At time.Time `json:"at,omitzero"`
	// Members stay listed until all are bound, since a rollback concerns just these.
	Members []Assignment `json:"members,omitempty"`
	Holds   []Hold       `json:"holds,omitempty"`
	// Trouble is set once a bind has been refused.
	Trouble *Trouble `json:"trouble,omitempty"`
}

// Empty reports whether nothing is under way.
func (p *Placement) Empty() bool { return len(p.Members) == 0 && len(p.Holds) == 0 && p.Trouble == nil }

// BackingOff reports whether the gang has given up its room for now.
func (p *Placement) BackingOff() bool {
	return p != nil && p.Trouble != nil && !p.Trouble.BackoffUntil.IsZero()
}

// Assignment sends a pod to a node.
type Assignment struct {
	Pod  types.UID `json:"pod"`
	Node string    `json:"node"`
	// Try tells an assignment from an earlier, refused one of the same pod.
	Try int `json:"try,omitempty"`
}

// Hold keeps room for a member that has no pod yet.
type Hold struct {
	Role     string    `json:"role"`
	Node     string    `json:"node"`
	Requests Resources `json:"requests"`
}

// Trouble is the state of a gang whose binds were refused.
type Trouble struct {
	// Since is the first refusal after the last back-off, or zero if there was none.
	Since    time.Time `json:"since,omitzero"`
	Error    string    `json:"error"`
	Refusals int       `json:"refusals"`
	// Nodes were refused lately, and are used again only if no others will do.
	Nodes []string `json:"nodes,omitempty"`
	// Backoffs counts the back-offs so far; each is twice as long as the last.
	Backoffs     int       `json:"backoffs,omitempty"`
	BackoffUntil time.Time `json:"backoffUntil,omitzero"`
	// Rollback orders the bound ones among the placement's Members to be deleted.
	Rollback bool `json:"rollback,omitempty"`
}

// Refusal reports a bind that failed and is known not to have happened. It is no decision.
type Refusal struct {
	Group Object `json:"group"`
	Assignment
	Error string `json:"error"`
}

// Wait says why members of an admitted gang are not placed. One with no Why ends the wait.
type Wait struct {
	Group Object  `json:"group"`
	Why   *Reason `json:"why,omitempty"`
	// Since is when the gang began to wait for this kind of reason, and At when its amounts were taken.
	Since time.Time `json:"since,omitzero"`
	At    time.Time `json:"at,omitzero"`
}

// Warning is a fault in a PodGroup that does not keep it from running.
type Warning struct {
	Group   Object `json:"group"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Release is the gate's word on a suspended launcher Job.
type Release struct {
	Launcher Object `json:"launcher"`
	// Generation is the MPIJob's. The word holds for no other.
	Generation int64 `json:"generation"`
	// Why keeps the gate closed; without it the launcher may start.
	Why *Reason `json:"why,omitempty"`
}

func (*Phase) Subject() string     { return "muster.admission.phase" }
func (*Placement) Subject() string { return "muster.allocator.placement" }
func (*Refusal) Subject() string   { return "muster.allocator.refusal" }
func (*Wait) Subject() string      { return "muster.allocator.wait" }
func (*Warning) Subject() string   { return "muster.allocator.warning" }
func (*Release) Subject() string   { return "muster.gate.release" }
