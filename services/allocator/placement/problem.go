package placement

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Problem is a gang's unplaced members, and what bounds their placement.
type Problem struct {
	Namespace string
	// Members come in order of priority, highest first; that order also breaks ties.
	Members []Member
	Minimum cluster.Minimum
	// Quota limits the sum of each resource that it lists.
	Quota events.Resources
	// Groups are those of the gang's queue.
	Groups events.NodeGroups
	// Avoid lists nodes that must not be used.
	Avoid []string

	Topology *Topology
	Reach    *Reach
	// Residents are the members that have a node already. They matter only to Topology and Reach.
	Residents []Resident

	// Budget is how many steps a search may take. A step is a few nanoseconds of work.
	Budget int
}

// Member is a pod to be placed, or one that is promised.
type Member struct {
	*events.Template
	Shape    cluster.Shape
	Priority int32
	// Required members must all be placed, on top of the minimum.
	Required bool
	// Prefer names the node where the member had room before.
	Prefer   string
	Subgroup *Subgroup
	Claims   []Claims
}

// Claims are what one member needs beside a node's own room, such as volumes or devices.
type Claims interface {
	// Kind is equal for claims that the same nodes can serve.
	Kind() string
	// Pin returns a node label of which the member's node must have one of the values, if there is one.
	Pin() (key string, values []string)
	// Take sets aside what the member needs on a node, or says why it cannot.
	Take(*events.Node) *events.Obstacle
	// Return undoes Take. Claims are returned in the opposite order of their taking.
	Return()
}

// Subgroup is a part of the gang that is placed whole, or not at all.
type Subgroup struct {
	Policy *SubgroupPolicy
	// Need is how many more members make it whole.
	Need int
	// Nodes are those of the members that it has already.
	Nodes []string
}

// SubgroupPolicy is what like subgroups share.
type SubgroupPolicy struct {
	// Need is how many more subgroups must become whole.
	Need  int
	Reach *Reach
}

// Resident is a placed member.
type Resident struct{ Role, Node string }

// Result says what an attempt came to.
type Result struct {
	// Nodes has each member's node, or "" if it was not placed. It is nil if none was.
	Nodes []string
	// Failure concerns the minimum, or the first spare member that was left out.
	Failure *Failure
	// Wants are what the minimum needs of each shape, or the spare members that were left out. They come with a Failure.
	Wants []Want
	// Steps is how much of the budget was used.
	Steps int
}

// Want is a necessary condition: the nodes must have room for Count pods of a shape.
type Want struct {
	Member
	Count int
}

// Failure says where an attempt stopped, and what could help.
type Failure struct {
	// Placed of Need members had room. Stuck is one that had none.
	Placed, Need int
	Stuck        *events.Template
	// Obstacles say what kept that member off each node.
	Obstacles []events.Obstacle
	// OverQuota is set instead if the quota stopped it, to how much of the resource was needed.
	OverQuota *events.Amount
	// RanOut is set if the budget ended the search. Otherwise no placement exists.
	RanOut bool

	// Least is what the cheapest minimum takes of each resource, or else what one stuck member does.
	Least events.Resources
	// QuotaMattered is set if the quota turned any member away.
	QuotaMattered bool
	// Concerns is set if other pods did. It tells the occupants whose coming or going could matter.
	Concerns func(*Occupant) bool
}
