// Package timeline tells a log as the milestones of its gangs, nodes, queues and services.
package timeline

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Kind is what an entry is about.
type Kind string

// The kinds.
const (
	Gang    Kind = "gang"
	Node    Kind = "node"
	Queue   Kind = "queue"
	Service Kind = "service"
)

// Milestone is what happened.
type Milestone string

// The milestones of a gang, roughly in order.
const (
	Created          Milestone = "created"
	Queued           Milestone = "not admitted"
	Admitted         Milestone = "admitted"
	Moved            Milestone = "moved"
	Waiting          Milestone = "waiting"
	Warned           Milestone = "warning"
	Held             Milestone = "room held"
	Reserved         Milestone = "room reserved"
	Placed           Milestone = "placed"
	BindRefused      Milestone = "bind refused"
	BackingOff       Milestone = "backing off"
	Bound            Milestone = "bound"
	Running          Milestone = "running"
	LauncherHeld     Milestone = "launcher held"
	WorkersReady     Milestone = "workers Ready"
	LauncherReleased Milestone = "launcher released"
	LauncherBound    Milestone = "launcher bound"
	Evicting         Milestone = "evicting"
	EvictionRefused  Milestone = "eviction refused"
	Evicted          Milestone = "evicted"
	Lost             Milestone = "pods lost"
	Completed        Milestone = "completed"
	CleanedUp        Milestone = "cleaned up"
	Deleted          Milestone = "deleted"
)

// The further milestones of nodes, queues and services.
const (
	Joined     Milestone = "joined"
	Cordoned   Milestone = "cordoned"
	Uncordoned Milestone = "uncordoned"
	Suspect    Milestone = "suspect"
	Trusted    Milestone = "trusted again"
	Changed    Milestone = "changed"
	Leading    Milestone = "new leader"
	Synced     Milestone = "caught up"
)

// Entry is one milestone.
type Entry struct {
	Sequence  uint64    `json:"sequence"`
	Time      time.Time `json:"time"`
	Kind      Kind      `json:"kind"`
	Namespace string    `json:"namespace,omitempty"`
	// Name is that of a gang's PodGroup, and Job is what its user knows it as.
	Name      string    `json:"name"`
	Job       ref.Ref   `json:"job,omitzero"`
	Milestone Milestone `json:"milestone"`
	Detail    string    `json:"detail,omitempty"`
	// Nodes are those that it concerns, in order.
	Nodes []string `json:"nodes,omitempty"`

	// names are all that a filter knows its gang by.
	names ref.Names
}

// Narrator remembers what it has told of the things that still exist, and nothing else.
type Narrator struct {
	state    *cluster.State
	stories  map[types.NamespacedName]*story
	nodes    map[string]*events.Node
	suspects map[string]verdict
	queues   map[string]*events.Queue
	writers  map[events.Service]string
	phases   map[types.UID]batch.JobPhase

	entries []Entry // of the message in hand
}

// New returns the narrator of a state that has yet to fold its first message.
func New(state *cluster.State) *Narrator {
	return &Narrator{
		state: state, stories: map[types.NamespacedName]*story{}, nodes: map[string]*events.Node{}, suspects: map[string]verdict{},
		queues: map[string]*events.Queue{}, writers: map[events.Service]string{}, phases: map[types.UID]batch.JobPhase{},
	}
}

// Tell returns the milestones in a message that the state has just folded. For a checkpoint, they are those that hold then.
func (n *Narrator) Tell(message events.Message, changes *cluster.Changes) []Entry {
	n.entries = nil
	n.tellServices(message)
	n.tellNodes(changes)
	n.tellSuspects(changes)
	n.tellQueues(changes)
	n.tellGangs(changes)
	n.tellJobs(changes)
	slices.SortStableFunc(n.entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return n.entries
}

func (n *Narrator) add(entry Entry) {
	entry.Sequence, entry.Time = n.state.Sequence, n.state.Now
	n.entries = append(n.entries, entry)
}

// Filter picks entries. Each field that is set must match.
type Filter struct {
	// Namespace leaves in the entries of nodes, queues and services, which bear on every namespace.
	Namespace string
	Job       ref.Ref
	Node      string
}

// Matches reports whether an entry passes the filter.
func (f Filter) Matches(entry Entry) bool {
	return (f.Namespace == "" || entry.Kind != Gang || entry.Namespace == f.Namespace) &&
		(f.Job.Name == "" || entry.Kind == Gang && (f.Job.Covers(entry.Job) || f.Job.Covers(ref.Ref{Kind: ref.PodGroup, Name: entry.Name}) || entry.names.Include(f.Job))) &&
		(f.Node == "" || slices.Contains(entry.Nodes, f.Node))
}
