package events

import "time"

// Lead opens a leader's term and fences the one before. The service's core
// starts afresh here, so a replay can check it from any Lead on.
type Lead struct {
	Service Service `json:"service"`
	// Holder names the process, as its Lease does.
	Holder string `json:"holder,omitempty"`
	// Version is the version of Muster that makes the decisions which follow.
	Version  string   `json:"version"`
	Settings Settings `json:"settings,omitzero"`
}

// Tick moves the log's time past a core's deadline.
type Tick struct {
	Service Service `json:"service"`
}

// Synced says that the facts since the watcher's Lead have brought the log up
// to date with the cluster. Nothing is decided between the two.
type Synced struct{}

// Standstill says why no service but the watcher leads: Muster is paused, or Volcano runs. One with no Why ends it.
type Standstill struct {
	Why string `json:"why,omitempty"`
}

// Peak is the most that the nodes have lately had, and when they last lost any of it. The fold works it out, so only a snapshot has one.
type Peak struct {
	Capacity Resources `json:"capacity,omitempty"`
	Shrunk   time.Time `json:"shrunk,omitzero"`
}

// Checkpoint closes a snapshot: the messages whose Saw is AsOf hold the whole state at that sequence.
type Checkpoint struct {
	AsOf uint64 `json:"asOf"`
	// Kept lists, oldest first, the AsOf of every checkpoint that the log still holds, this one too.
	Kept []uint64 `json:"kept"`
	// Lead repeats the watcher's, which is the only one that is not written again after a checkpoint.
	Lead *Lead `json:"lead,omitempty"`
}

func (e *Lead) Subject() string     { return e.Service.Subject("lead") }
func (e *Tick) Subject() string     { return e.Service.Subject("tick") }
func (*Synced) Subject() string     { return "muster.watcher.synced" }
func (*Peak) Subject() string       { return "muster.watcher.peak" }
func (*Standstill) Subject() string { return "muster.watcher.standstill" }
func (*Checkpoint) Subject() string { return "muster.watcher.checkpoint" }
