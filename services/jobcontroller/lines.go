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

// lines has a line of jobs for each namespace with a ResourceQuota.
type lines struct {
	state *cluster.State
	of    map[string]*line
	// home is the namespace of each job that is in a line.
	home   map[*cluster.Job]string
	claims map[*cluster.Job]*claim
	dirty  cluster.Set[string]
	// arrived is when each job that has no Ration yet was first seen.
	arrived map[*cluster.Job]time.Time
	alarms  core.Alarms[string]
}

type line struct {
	// claims is in turn.
	claims []*claim
	// deleted are the jobs that have gone before their pods.
	deleted cluster.Set[*cluster.Job]
	lag     lag
}

func newLines(state *cluster.State) *lines {
	return &lines{state: state, of: map[string]*line{}, home: map[*cluster.Job]string{}, claims: map[*cluster.Job]*claim{}, arrived: map[*cluster.Job]time.Time{}}
}

func (l *lines) observe(changes *cluster.Changes) {
	for _, edit := range changes.Edits {
		if quota, is := edit.Either().(*events.ResourceQuota); is {
			l.dirty.Add(quota.Namespace)
		}
	}
	if changes.NodeFacts || changes.QueuePolicy {
		for namespace, waiting := range l.of {
			if count := len(waiting.claims); count > 0 && !waiting.claims[count-1].yielded.IsZero() {
				l.dirty.Add(namespace) // there may be more room for those that have yielded
			}
		}
	}
	for namespace := range changes.Requoted() {
		if requoted := l.of[namespace]; requoted != nil {
			for _, c := range requoted.claims {
				c.queued = false // its reason names the limit
			}
		}
	}
	for job := range changes.Jobs {
		if job.Job != nil && job.Ration == nil && len(l.state.ResourceQuotas(job.Namespace)) > 0 && l.arrived[job].IsZero() {
			l.arrived[job] = l.state.Now
		}
	}
}

// follow takes a job's latest turn, which is nil if it has none. It returns a decision if that ends the job's rationing.
func (l *lines) follow(job *cluster.Job, t *turn) events.Event {
	namespace := namespaceOf(job)
	limited := len(l.state.ResourceQuotas(namespace)) > 0
	switch _, isLauncher := l.state.Fact(job.UID).(*events.Launcher); {
	case limited && job.Job == nil && !isLauncher:
		l.leave(job)
		l.join(job, namespace).deleted.Add(job)
	case limited && t != nil:
		l.claim(job, newDemand(t))
	default:
		l.leave(job)
	}
	if job.Ration != nil && (!limited || t == nil || !t.run.Active()) {
		return &events.Ration{Job: job.Object}
	}
	return nil
}

// claim puts a job in its place. The line is left alone if the job has and wants what it did.
func (l *lines) claim(job *cluster.Job, d *demand) {
	if job.Ration != nil {
		d.arrived, d.yielded = job.Ration.Arrived, job.Ration.Yielded
	} else if d.active {
		d.arrived = cmp.Or(l.arrived[job], l.state.Now)
	}
	if old := l.claims[job]; old != nil && old.renew(d) {
		return
	}
	if l.leave(job); d.active || len(d.held) > 0 {
		c, joined := &claim{demand: *d}, l.join(job, job.Namespace)
		at, _ := slices.BinarySearchFunc(joined.claims, c, inTurn)
		l.claims[job], joined.claims = c, slices.Insert(joined.claims, at, c)
	}
}

func (l *lines) join(job *cluster.Job, namespace string) *line {
	if l.of[namespace] == nil {
		l.of[namespace] = &line{}
	}
	l.home[job] = namespace
	l.dirty.Add(namespace)
	return l.of[namespace]
}

func (l *lines) leave(job *cluster.Job) {
	namespace, isIn := l.home[job]
	if !isIn {
		return
	}
	left := l.of[namespace]
	delete(l.home, job)
	if c := l.claims[job]; c != nil {
		at, _ := slices.BinarySearchFunc(left.claims, c, inTurn)
		left.claims = slices.Delete(left.claims, at, at+1)
		delete(l.claims, job)
	}
	delete(left.deleted, job)
	l.dirty.Add(namespace)
}

// decide rations anew the namespaces in which something has happened.
func (l *lines) decide() (decisions []events.Event) {
	clear(l.arrived)
	if l.dirty.AddAll(l.alarms.Ring(l.state.Now)); len(l.dirty) == 0 {
		return nil
	}
	for _, namespace := range slices.Sorted(maps.Keys(l.dirty)) {
		l.alarms.Clear(namespace)
		if waiting := l.of[namespace]; waiting == nil || len(waiting.claims)+len(waiting.deleted) == 0 {
			delete(l.of, namespace)
			continue
		}
		r := newRationing(l.state, namespace, l.of[namespace])
		decisions = append(decisions, r.decide()...)
		if !r.wake.IsZero() {
			l.alarms.Set(namespace, r.wake)
		}
	}
	l.dirty = nil
	return decisions
}

// namespaceOf is empty for a job that has neither a fact nor pods.
func namespaceOf(job *cluster.Job) string {
	if job.Job != nil {
		return job.Namespace
	}
	for _, pod := range job.Pods {
		return pod.Namespace
	}
	return ""
}
