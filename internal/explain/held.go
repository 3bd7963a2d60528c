package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Held is the room that a gang has for its promised members.
type Held struct {
	Members int              `json:"members"`
	Amounts events.Resources `json:"amounts"`
	Nodes   []string         `json:"nodes"`
	// After names the tasks or steps that must be Ready before they get pods.
	After []string `json:"after,omitempty"`
	// Until is from when it goes to any gang that needs it, if this one makes no progress.
	Until time.Time `json:"until,omitzero"`
}

// HeldBy returns nil for a gang that has none.
func HeldBy(gang *cluster.Gang) *Held {
	h := &Held{Until: plan.HoldsLapseAt(gang)}
	for _, hold := range gang.Holds() {
		if hold.LostAt.IsZero() && len(hold.Nodes) > 0 {
			h.Members, h.Amounts = h.Members+len(hold.Nodes), h.Amounts.Plus(hold.Needs.Requests, len(hold.Nodes))
			h.Nodes, h.After = append(h.Nodes, hold.Nodes...), append(h.After, dependenciesOf(gang, hold.Role)...)
		}
	}
	if h.Members == 0 {
		return nil
	}
	h.Nodes = slices.Compact(slices.SortedFunc(slices.Values(h.Nodes), screen.CompareNames))
	// Those that are held themselves are not what the gang waits for now.
	h.After = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(h.After))), func(role string) bool { return cluster.CountPromised(gang.Promised(), role) > 0 })
	return h
}

func dependenciesOf(gang *cluster.Gang, role string) []string {
	if set := gang.JobSet(); set != nil {
		if at := slices.IndexFunc(set.Steps, func(step events.Step) bool { return step.Template.Role == role }); at >= 0 {
			return set.Steps[at].AfterReady
		}
	}
	if job := gang.Job; job != nil && job.Job != nil {
		if at := slices.IndexFunc(job.Tasks, func(task events.Task) bool { return task.Name == role }); at >= 0 {
			return job.Tasks[at].DependsOn
		}
	}
	return nil
}

// Sentences say what is held, for what, and for how long. They are empty for nil.
func (h *Held) Sentences(now time.Time) string {
	if h == nil {
		return ""
	}
	text := fmt.Sprintf("It holds %s on %s for %s", screen.Amounts(h.Amounts), screen.Some(h.Nodes), reason.Count(h.Members, "later pod"))
	if len(h.After) > 0 {
		text += ", and waits for " + screen.Some(h.After) + " to be Ready"
	}
	if h.Until.IsZero() {
		return text + "."
	}
	return text + ". The hold " + lapses(h.Until, now) + "."
}

// lapses continues "The hold".
func lapses(at, now time.Time) string {
	if !at.After(now) {
		return "lapses as soon as another gang needs the room"
	}
	return "can lapse from " + screen.Clock(at) + ", if the gang makes no progress"
}

// noteLapses says when the room lapses that the gang, and those in its way, have without using it.
func (e *Explanation) noteLapses(c *trial.Cluster, gang *cluster.Gang) {
	reserved := c.Lapses()
	e.ReservedUntil = reserved[gang]
	for i, b := range e.InTheWay {
		if len(b.Held) > 0 {
			e.InTheWay[i].HeldUntil = plan.HoldsLapseAt(c.Gangs[b.gang])
		}
		if b.How == hasReserved || len(b.Reserved) > 0 {
			e.InTheWay[i].ReservedUntil = reserved[c.Gangs[b.gang]]
		}
	}
}

func reservationLapses(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return "; the reservation lapses at " + screen.Clock(at) + " if it comes no closer"
}
