// Package launchergate keeps an MPIJob's launcher suspended until its workers are Ready.
//
// The stock operator lifts the launcher's suspension on every sync, so the gate
// has two halves: a webhook that keeps the flag set, and a service that lifts it.
// While the webhook is down the flag goes, and a [backstop] refuses the launcher's pod.
package launchergate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

type gate struct {
	dirty cluster.Set[*cluster.Job]
}

// NewCore returns launcher-gate's core.
func NewCore(*cluster.State, events.Settings) core.Core { return &gate{} }

func (g *gate) Observe(changes *cluster.Changes) { g.dirty.AddAll(changes.Gates) }

func (*gate) Deadline() time.Time { return time.Time{} }

func (g *gate) Decide() []events.Event {
	var decisions []events.Event
	for _, job := range slices.SortedFunc(maps.Keys(g.dirty), func(a, b *cluster.Job) int { return cmp.Compare(a.UID, b.UID) }) {
		if !isHeld(job) {
			continue
		}
		next := &events.Release{Launcher: job.LauncherJob.Object, Generation: job.MPI.Generation, Why: whyClosed(job)}
		if old := job.Release; old == nil || old.Generation != next.Generation || !old.Why.Equal(next.Why) {
			decisions = append(decisions, next)
		}
	}
	g.dirty = nil
	return decisions
}

// isHeld is false for a launcher that runs: the gate never closes on one.
func isHeld(job *cluster.Job) bool {
	return job.MPI != nil && job.MPI.Gated && job.LauncherJob != nil && job.LauncherJob.Suspended && !job.LauncherJob.Finished
}

func whyClosed(job *cluster.Job) *events.Reason {
	switch {
	case !job.MPI.Active:
		return &events.Reason{Cause: events.JobInactive}
	case job.Gang != nil && !job.Gang.Admitted():
		return &events.Reason{Cause: events.NotAdmitted}
	case job.ReadyWorkers < job.MPI.Workers:
		return &events.Reason{Cause: events.WorkersNotReady, Need: job.MPI.Workers}
	case job.LauncherJob.SyncedGeneration != job.MPI.Generation:
		return &events.Reason{Cause: events.NotSynced}
	}
	return nil
}
