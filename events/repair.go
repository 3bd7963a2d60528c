package events

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Repair is the state of a gang that a fault of a node has hit.
type Repair struct {
	// Casualties are its pods that still take room on such a node.
	Casualties []Casualty `json:"casualties,omitempty"`
	// LostAt is when it last lost a pod. It is set from the first such loss until the gang is whole, or is given up.
	LostAt time.Time `json:"lostAt,omitzero"`
	// Members is how many it is to have again, if some of them are beyond its minimum.
	Members int `json:"members,omitempty"`
}

// Broken reports whether the gang is waiting for pods that it has lost. The Repair may be nil.
func (r *Repair) Broken() bool { return r != nil && !r.LostAt.IsZero() }

// Casualty is a member that its node may take with it.
type Casualty struct {
	Pod types.UID `json:"pod"`
	// Since is when the first sign of that was seen.
	Since time.Time `json:"since"`
	// Superseded is set once it is charged to no queue, because its replacement takes its place there.
	Superseded bool `json:"superseded,omitempty"`
}
