package events

import (
	"maps"
	"slices"
	"time"

	resourceapi "k8s.io/api/resource/v1"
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
	// Ran is set once the group has had members on nodes.
	Ran bool `json:"ran,omitempty"`
	// Why is set for a Pending group.
	Why  *Reason `json:"why,omitempty"`
	Past Past    `json:"past,omitzero"`
	// Counted is when what Why says is left was taken.
	Counted time.Time `json:"counted,omitzero"`
	Place   Place     `json:"place,omitzero"`
}

// Place is a group's place in line, where that is not given by its age.
type Place struct {
	// Requeued is when it went to the back. Lapsed is set if it will once it has its pods.
	Requeued time.Time `json:"requeued,omitzero"`
	Lapsed   bool      `json:"lapsed,omitempty"`
}

// Equal reports whether two places are the same.
func (p Place) Equal(other Place) bool {
	return p.Lapsed == other.Lapsed && p.Requeued.Equal(other.Requeued)
}

// Recounts reports whether it differs from the one before, which may be nil, only in the counts of its reason.
func (p *Phase) Recounts(old *Phase) bool {
	return old != nil && old.Why != nil && p.Why != nil && old.Why.SameKind(p.Why) && !old.Why.Equal(p.Why) && old.Ran == p.Ran &&
		old.Past.Equal(p.Past) && old.Place.Equal(p.Place)
}

// Past is what a gang's pods have done that its present ones may not show.
type Past struct {
	// Had is the minimum that it last had bound.
	Had *Minimum `json:"had,omitempty"`
	// Size is the most that it has used since it has had that minimum, or announced when it got it.
	Size Resources `json:"size,omitempty"`
	// Took is the most of its minResources that its pods have taken.
	Took Resources `json:"took,omitempty"`
	// Succeeded counts, by role, the members that have.
	Succeeded map[string]Successes `json:"succeeded,omitempty"`
	// Subgroups counts them for each subGroupPolicy that has any.
	Subgroups []PolicySuccesses `json:"subgroups,omitempty"`
	// Attempt is that of the JobSet in which they did.
	Attempt int `json:"attempt,omitempty"`
}

// Equal reports whether two pasts say the same.
func (p Past) Equal(other Past) bool {
	sameMinimum := p.Had == other.Had || (p.Had != nil && other.Had != nil && p.Had.Equal(*other.Had))
	return sameMinimum && slices.Equal(p.Size, other.Size) && slices.Equal(p.Took, other.Took) && maps.Equal(p.Succeeded, other.Succeeded) && p.Attempt == other.Attempt &&
		slices.EqualFunc(p.Subgroups, other.Subgroups, PolicySuccesses.equal)
}

// IsZero reports whether there is nothing to remember.
func (p Past) IsZero() bool { return p.Equal(Past{}) }

// Minimum is a PodGroup's minMember, its minTaskMember, and the sum of its minSubGroups.
type Minimum struct {
	Members   int            `json:"members"`
	Roles     map[string]int `json:"roles,omitempty"`
	Subgroups int            `json:"subgroups,omitempty"`
}

// Equal reports whether two minimums ask for the same.
func (m Minimum) Equal(other Minimum) bool {
	return m.Members == other.Members && m.Subgroups == other.Subgroups && maps.Equal(m.Roles, other.Roles)
}

// Successes are the members that have Ever succeeded, and those of them whose pods were Present at the last count.
type Successes struct {
	Ever    int `json:"ever"`
	Present int `json:"present,omitempty"`
}

// Placement is all that the allocator has under way for one gang. Its room is
// taken from the moment that it is recorded, and it outlives the PodGroup,
// because binds may still be in flight. An empty Placement ends the one before.
type Placement struct {
	Group Object `json:"group"`
	// Queue is charged for its room.
	Queue string `json:"queue,omitempty"`
	// MinMember is the PodGroup's at the time of the decision.
	MinMember int `json:"minMember,omitempty"`
	// At is when members were last added, or when the gang backed off.
	At time.Time `json:"at,omitzero"`
	// Members stay listed until all are bound, since a rollback concerns just these.
	Members []Assignment `json:"members,omitempty"`
	// Began rules out a rollback of Members: the gang has had its minimum, or may have. It is set only once that matters.
	Began bool   `json:"began,omitempty"`
	Holds []Hold `json:"holds,omitempty"`
	// Progress is set while room is held for promised members, and until those that lost it have it back.
	Progress *Progress `json:"progress,omitempty"`
	// Claims must all be ready before any of Members is bound.
	Claims []Preparation `json:"claims,omitempty"`
	// Trouble is set once a bind has failed.
	Trouble *Trouble `json:"trouble,omitempty"`
	// Victims are evicted to make room for the gang. They stay listed until all their pods have gone.
	Victims []Victim `json:"victims,omitempty"`
	// Repair is set from the first sign that a node may take members with it.
	Repair *Repair `json:"repair,omitempty"`
}

// Empty reports whether nothing is under way.
func (p *Placement) Empty() bool {
	return len(p.Members)+len(p.Holds)+len(p.Claims)+len(p.Victims) == 0 && p.Trouble == nil && p.Progress == nil && p.Repair == nil
}

// Stamp tells a placement from earlier ones of the gang.
func (p *Placement) Stamp() string { return p.At.Format(time.RFC3339Nano) }

// BackingOff reports whether the gang has given up its room for now.
func (p *Placement) BackingOff() bool {
	return p != nil && p.Trouble != nil && !p.Trouble.BackoffUntil.IsZero()
}

// RollingBack reports whether the bound ones among Members are to be deleted.
func (p *Placement) RollingBack() bool { return p.BackingOff() && p.Trouble.Rollback }

// Assignment sends a pod to a node.
type Assignment struct {
	Pod  types.UID `json:"pod"`
	Node string    `json:"node"`
	// Try tells an assignment from an earlier, refused one of the same pod.
	Try int `json:"try,omitempty"`
	// Preparing keeps the pod from being bound: it has its room, and the placement's claims are being made ready.
	Preparing bool `json:"preparing,omitempty"`
	// Protection is what the pod had when it was given the room.
	Protection
}

// Preparation is what has to be done to one claim of one pod.
type Preparation struct {
	Pod   types.UID `json:"pod"`
	Claim Object    `json:"claim"`
	// A volume claim is bound to Volume or, if that is empty, provisioned for Node.
	Volume string `json:"volume,omitempty"`
	Node   string `json:"node,omitempty"`
	// A device claim is reserved for the pod, and given Allocation if it has none.
	Device     bool                          `json:"device,omitempty"`
	Allocation *resourceapi.AllocationResult `json:"allocation,omitempty"`
}

// Hold keeps room for like members that have no pods yet: promised ones, or the replacements of lost pods.
type Hold struct {
	Template
	Count int `json:"count"`
	// Nodes has an entry for each of them that there is room for.
	Nodes []string `json:"nodes,omitempty"`
	// LostAt is when the last of the pods was lost; promised members have none.
	LostAt time.Time `json:"lostAt,omitzero"`
	// Replaces is set if the pod is still there, on a node with a fault. LostAt is then when the hold began.
	Replaces types.UID `json:"replaces,omitempty"`
}

// Progress is how far a gang with promised members has come.
type Progress struct {
	// Most is the most steps that its members were seen to have taken, and At when they first were.
	At   time.Time `json:"at"`
	Most int       `json:"most,omitempty"`
	// Stalled is set once its holds have ended for want of more.
	Stalled bool `json:"stalled,omitempty"`
}

// Victim is a gang that loses pods.
type Victim struct {
	Group Object      `json:"group"`
	Pods  []types.UID `json:"pods"`
	// Whole is set if it loses them all. Otherwise it keeps its minimum.
	Whole   bool    `json:"whole,omitempty"`
	Grounds Grounds `json:"grounds"`
	// Node and Symptom say why a member is Replaced or its gang Relocated. Such an entry is in its own gang's placement.
	Node    string   `json:"node,omitempty"`
	Symptom *Symptom `json:"symptom,omitempty"`
}

// Equal reports whether two entries say the same.
func (v Victim) Equal(other Victim) bool {
	return v.Group == other.Group && v.Whole == other.Whole && v.Grounds == other.Grounds && slices.Equal(v.Pods, other.Pods)
}

// Grounds are what allows an eviction.
type Grounds string

// The grounds.
const (
	Preempted Grounds = "Preempted" // by a higher priority in its queue
	Reclaimed Grounds = "Reclaimed" // by a queue that is within its share
	Released  Grounds = "Released"  // it stayed below its minimum for too long
	Replaced  Grounds = "Replaced"  // its node has a fault, and room is held on another
	Relocated Grounds = "Relocated" // a member's node has a fault, and only the whole gang has room elsewhere
)

// Reservation keeps room, as it comes free, for a gang that waits. Unlike a Hold it
// may name room that is still in use, and it binds only the gangs that come after this one.
// One with no Amounts ends the one before.
type Reservation struct {
	Group Object `json:"group"`
	// Amounts are kept of the gang's quota. A gang that lacks quota has no Seats, and keeps it only in the queue that Limit names.
	Amounts Resources `json:"amounts,omitempty"`
	Limit   string    `json:"limit,omitempty"`
	// Ceiling says which of that queue's limits it keeps. It is empty for the capability.
	Ceiling string `json:"ceiling,omitempty"`
	Seats   []Seat `json:"seats,omitempty"`
	// Preempting is set if the room is being freed by eviction.
	Preempting bool `json:"preempting,omitempty"`
	// Repairing is set if the gang has had its minimum, and the room is for members that it has lost or is about to lose.
	Repairing bool `json:"repairing,omitempty"`
	// Beside is set if it was made while another gang had reserved the same kind of node.
	Beside bool `json:"beside,omitempty"`
	// Gained is when it was made, or last had more free seats than ever before: Most.
	Gained time.Time `json:"gained,omitzero"`
	Most   int       `json:"most,omitempty"`
}

// Equal reports whether two reservations say the same.
func (r *Reservation) Equal(other *Reservation) bool {
	return r.Group == other.Group && r.Limit == other.Limit && r.Ceiling == other.Ceiling && r.Preempting == other.Preempting && r.Beside == other.Beside &&
		r.Repairing == other.Repairing && r.Gained.Equal(other.Gained) && slices.Equal(r.Amounts, other.Amounts) && slices.Equal(r.Seats, other.Seats)
}

// Seat is the place of one member in a Reservation.
type Seat struct {
	// Pod is empty for a promised member, which has a Role instead.
	Pod  types.UID `json:"pod,omitempty"`
	Role string    `json:"role,omitempty"`
	Node string    `json:"node"`
	// Free is set if the node has the room already.
	Free bool `json:"free,omitempty"`
}

// Restraint is what keeps a gang from starting, reserving or evicting for a time, and its pods from being evicted. It lasts as long as the PodGroup.
type Restraint struct {
	Group Object `json:"group"`
	// ReserveAfter ends the pause that follows a reservation which lapsed.
	ReserveAfter time.Time `json:"reserveAfter,omitzero"`
	// Preempted is set once it has evicted. Setbacks counts the times since then that it has lost pods, or the room that it freed.
	Preempted bool `json:"preempted,omitempty"`
	Setbacks  int  `json:"setbacks,omitempty"`
	// SetBackAt is when the last was. Changed is set once a PodGroup, node or queue has come, gone or changed since.
	SetBackAt time.Time `json:"setBackAt,omitzero"`
	Changed   bool      `json:"changed,omitempty"`
	// Unevictable says until when each of its pods whose eviction was refused is left alone.
	Unevictable map[types.UID]time.Time `json:"unevictable,omitempty"`
	// Refused keeps it from being placed, after kubelets have refused its pods.
	Refused Refused `json:"refused,omitzero"`
}

// Refused is a gang's run of pods that kubelets have refused.
type Refused struct {
	// Times counts them, and those that were bound in the same second as one. Bound is that second, for the last.
	Times int       `json:"times"`
	Bound time.Time `json:"bound,omitzero"`
	// Until ends the back-off.
	Until time.Time `json:"until"`
	// Node is the last to refuse, and Message what its kubelet said.
	Node    string `json:"node"`
	Message string `json:"message"`
	// Unsuitable are the last few nodes that cannot run such pods. They are used again only if no others will do.
	Unsuitable []string `json:"unsuitable,omitempty"`
}

// IsRecent reports whether another refusal would continue the run.
func (r Refused) IsRecent(now time.Time) bool { return now.Sub(r.Until) < 10*time.Minute }

// Trouble is the state of a gang whose binds were refused, or whose claims failed.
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

// Refusal reports a bind or an eviction that failed and is known not to have happened. It is no decision.
// That of an eviction names no node, and its Group is the gang that wanted the room.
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

// These are reasons of a Warning alone.
const (
	InvalidTaskTopology  = "InvalidTaskTopology"
	PriorityClassIgnored = "PriorityClassIgnored"
)

// WarningReasons lists all that a Warning may have.
var WarningReasons = []string{InvalidTaskTopology, PriorityClassIgnored, string(InvalidObject), string(NotMoved)}

// Warning is a fault in a PodGroup that does not keep it from running. One with no Message withdraws the one before.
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

func (*Phase) Subject() string       { return "muster.admission.phase" }
func (*Placement) Subject() string   { return "muster.allocator.placement" }
func (*Reservation) Subject() string { return "muster.allocator.reservation" }
func (*Restraint) Subject() string   { return "muster.allocator.restraint" }
func (*Refusal) Subject() string     { return "muster.allocator.refusal" }
func (*Wait) Subject() string        { return "muster.allocator.wait" }
func (*Warning) Subject() string     { return "muster.allocator.warning" }
func (*Release) Subject() string     { return "muster.gate.release" }
