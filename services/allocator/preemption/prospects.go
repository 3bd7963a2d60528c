package preemption

import (
	"time"

	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Prospects are what the rules let a gang evict, whether or not eviction is on. Only the tools ask.
type Prospects struct {
	// Paused is set while it is kept out of a ring of evictions: until a time, and then until a change from outside.
	Paused      bool
	PausedUntil time.Time
	Judge       func(*cluster.Gang) victims.Verdict
}

// ProspectsOf returns answers that hold until the state changes.
func (e *Evictions) ProspectsOf(preemptor victims.Preemptor) Prospects {
	paused, until := e.rings.pause(preemptor.Gang)
	picker := e.newPicker(preemptor)
	picker.Weigh()
	return Prospects{Paused: paused, PausedUntil: until, Judge: picker.Judge}
}

// pause asks a copy, and so sets no alarm.
func (r *rings) pause(gang *cluster.Gang) (paused bool, until time.Time) {
	asked := *r
	asked.denied = time.Time{}
	paused = !asked.trusts(gang)
	return paused, asked.denied
}
