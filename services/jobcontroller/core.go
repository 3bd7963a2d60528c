// Package jobcontroller runs Volcano Jobs, and the Kubeflow kinds that it is told to.
//
// The watcher gives every kind the same model, events.Job. The core takes each
// job through one life cycle, and records where it stands as an events.Run. The
// shell makes that so, with the objects that package blueprint draws for the kind.
package jobcontroller

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

type controller struct {
	state     *cluster.State
	kinds     kinds
	dirty     cluster.Set[*cluster.Job]
	alarms    core.Alarms[*cluster.Job]
	losses    losses
	victims   victims
	ailing    ailing
	rollCalls bool
	lines     *lines
}

// kinds lists the Kubeflow kinds that Muster runs.
type kinds []events.JobKind

func (k kinds) include(job *cluster.Job) bool {
	return job.Job != nil && k.has(job.Kind)
}

func (k kinds) has(kind events.JobKind) bool {
	return kind == events.KindVolcano || slices.Contains(k, kind)
}

// NewCore returns job-controller's core.
func NewCore(state *cluster.State, settings events.Settings) core.Core {
	return &controller{
		state: state, kinds: settings.RunKinds, victims: victims{}, rollCalls: settings.RollCalls, lines: newLines(state),
		ailing: newAiling(state),
	}
}

func (c *controller) Observe(changes *cluster.Changes) {
	c.dirty.AddAll(touchedJobs(c.state, changes))
	c.dirty.AddAll(c.victims.observe(c.state, changes.Replanned))
	for gang := range changes.Restrained {
		if gang.Job != nil {
			c.dirty.Add(gang.Job)
		}
	}
	c.lines.observe(changes)
	c.losses.observe(changes, c.victims, &c.ailing) // first, since a deleted node is forgotten with its last pod
	c.ailing.observe(changes)
}

func (c *controller) Deadline() time.Time {
	return core.Earlier(c.alarms.Next(), c.lines.alarms.Next())
}

func (c *controller) Decide() (decisions []events.Event) {
	c.dirty.AddAll(c.alarms.Ring(c.state.Now))
	c.dirty.AddAll(c.ailing.take())
	var rations []events.Event
	for _, job := range slices.SortedFunc(maps.Keys(c.dirty), func(a, b *cluster.Job) int { return cmp.Compare(a.UID, b.UID) }) {
		c.alarms.Clear(job)
		run, t := c.decide(job)
		if run != nil && !events.Same(run, job.Run) {
			decisions = append(decisions, run)
		}
		if ended := c.lines.follow(job, t); ended != nil {
			rations = append(rations, ended)
		}
	}
	c.dirty, c.losses = nil, losses{}
	return append(append(decisions, rations...), c.lines.decide()...)
}

// decide returns no turn for a job that Muster does not or cannot run.
func (c *controller) decide(job *cluster.Job) (*events.Run, *turn) {
	switch {
	case !c.kinds.include(job) && job.Run != nil:
		return &events.Run{Job: job.Object}, nil
	case !c.kinds.include(job) || job.Fault != "":
		return nil, nil
	}
	t := newTurn(c.state, job, c.losses, c.rollCalls)
	t.followDisruptions(c.victims)
	if t.run.Active() {
		t.followFaults(&c.ailing)
		t.followExcuse()
	}
	t.take()
	if !t.wake.IsZero() {
		c.alarms.Set(job, t.wake)
	}
	return t.run, t
}

// touchedJobs returns the jobs on which the changes bear.
func touchedJobs(state *cluster.State, changes *cluster.Changes) (jobs cluster.Set[*cluster.Job]) {
	jobs.AddAll(changes.Jobs)
	for gang := range changes.Retold {
		if gang.Job != nil {
			jobs.Add(gang.Job)
		}
	}
	if namespaces := changes.Requoted(); len(namespaces) > 0 {
		for _, job := range state.Jobs {
			if namespaces.Has(namespaceOf(job)) {
				jobs.Add(job)
			}
		}
	}
	for _, edit := range changes.Edits {
		if command, is := edit.Either().(*events.Command); is {
			for _, job := range state.Jobs {
				if targets(command, job) {
					jobs.Add(job)
				}
			}
		}
	}
	return jobs
}
