package placement

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Problem describes the members of a gang that need a node, and the constraints on the gang as a whole.
type Problem struct {
	Namespace string
	// Members come in order of priority, highest first; that order also breaks ties.
	Members []Member
	Minimum cluster.Minimum
	// Quota limits the total requests of the placed members, for each resource that it lists.
	Quota events.Resources
	// Caps do the same for the members on some nodes.
	Caps []quota.Ceiling
	// Groups are the node groups that the gang's queue may use.
	Groups events.NodeGroups
	// Whole is set if the Members are all the pods of their gang.
	Whole bool
	// Avoid lists nodes that must not be used.
	Avoid []string
	// Domain, if set, is the only one of the Domains to use.
	Domain *Domain

	// Topology is the gang's task topology, and Reach its network topology. Either may be nil.
	Topology *Topology
	Reach    *Reach
	// Residents are the members that have a node already. They matter only to Topology and Reach.
	Residents []Resident

	// Budget is how many steps a search may take. A step is a few nanoseconds of work.
	Budget int
}

// Member is a pod to be placed. It may not exist yet, like a gated launcher.
type Member struct {
	*events.Template
	Shape    cluster.Shape
	Priority int32
	// Required members must all be placed, on top of the minimum.
	Required bool
	// Prefer names the node that an earlier plan gave the member. It is tried first.
	Prefer   string
	Subgroup *Subgroup
	Claims   []Claims
}

// Claims are one member's PersistentVolumeClaims or ResourceClaims.
type Claims interface {
	// Kind is a key for batching: claims with the same kind can be satisfied on the same nodes.
	Kind() string
	// Pin narrows the search: the member's node must have this label, with one of these values. It may return none.
	Pin() (key string, values []string)
	// Take assumes the volumes or devices that the member needs on a node. If it cannot, it assumes nothing and says why.
	Take(*events.Node) *events.Obstacle
	// Return undoes a successful Take. The claims that were taken last are returned first.
	Return()
	// Preparations lists what must be written before the member can be bound where they were taken.
	Preparations() []events.Preparation
}

// Subgroup is a part of the gang that is placed whole, or not at all.
type Subgroup struct {
	Policy *SubgroupPolicy
	// Need is how many more members the subgroup needs to be whole.
	Need int
	// Nodes are where its already placed members are.
	Nodes []string
}

// SubgroupPolicy is one entry of a PodGroup's subGroupPolicy. All the subgroups made from that entry point to it.
type SubgroupPolicy struct {
	// Need is how many more subgroups must become whole.
	Need  int
	Reach *Reach
}

// Resident is a member that has a node already.
type Resident struct{ Role, Node string }

// Result is the outcome of an attempt.
type Result struct {
	// Nodes has each member's node, or "" if it was not placed. It is nil if none was.
	Nodes []string
	// Failure says why the minimum did not fit, or else why the first spare member that was left out did not.
	Failure *Failure
	// Wants is set along with Failure. It has an entry for each shape that has unplaced members.
	Wants []Want
	// Steps is how much of the budget was used.
	Steps int
}

// Want is a necessary condition for another attempt to succeed: the nodes must have room for Count pods of the member's shape.
type Want struct {
	Member
	Count int
}

// Failure says why members are unschedulable, and which changes could help.
type Failure struct {
	// Placed members fitted, of the Need that the minimum takes. Stuck is a member that did not fit.
	Placed, Need int
	Stuck        *events.Template
	// Obstacles say what kept that member off each node.
	Obstacles []events.Obstacle
	// OverQuota is set in place of Obstacles if the quota was the cause. It is the amount that was needed.
	OverQuota *events.Amount
	// FullCaps are the indexes of the Caps that kept Stuck off some node.
	FullCaps []int
	// RanOut is set if the search ran out of budget, so a placement may exist. Otherwise none does.
	RanOut bool

	// Least is the least of each resource that the minimum can request. For spare members, it is what Stuck requests.
	Least events.Resources
	// QuotaMattered is set if the quota or a cap rejected any member.
	QuotaMattered bool
	// Concerns is set if a claim or a rule about other pods rejected any member. It reports whether
	// the arrival or departure of an occupant could change the result.
	Concerns func(*Occupant) bool
}

// Missing is for how many more pods to free room, at first or after so many tries that were in vain. It doubles, since rules may make room useless.
func (f *Failure) Missing(tries int) int { return max(1, f.Need-f.Placed) << min(tries, 20) }
