package jobcontroller

import (
	"slices"

	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// act takes actions in order, until one has dealt with all the pods. Those that make no sense in the job's phase do nothing.
func (t *turn) act(triggers ...events.Trigger) {
	var doomed cluster.Set[part]
	for _, trigger := range triggers {
		phase, stops := events.StoppingActions[trigger.Action]
		switch was := t.run.Phase(); {
		case trigger.Action == bus.ResumeJobAction && (was == batch.Aborting || was == batch.Aborted):
			trigger.Free = true
			t.restartAll(trigger)
			return
		case !t.run.Active():
		case stops:
			t.stop(phase, trigger)
			return
		case trigger.Action == bus.RestartJobAction:
			t.restartAll(trigger)
			return
		default:
			if target := t.targetOf(trigger); target.From < target.To {
				doomed.Add(target)
				t.restart(trigger)
			}
		}
	}
	if len(doomed) > 0 {
		t.doom(doomed)
	}
}

// isFatal reports whether an action would end the job for a failure that a dead node can cause.
func (t *turn) isFatal(trigger events.Trigger) bool {
	_, stops := events.StoppingActions[trigger.Action]
	isLast := t.job.MaxRetry > 0 && t.run.Retries+1 >= t.job.MaxRetry && t.run.Phase() != batch.Restarting
	return isFailure(trigger.Event) && !trigger.Free && (stops || isLast)
}

// part is some neighbouring slots of one task.
type part struct {
	task string
	events.Span
}

// targetOf returns the slots that an action restarts, if it is one that restarts only some.
func (t *turn) targetOf(trigger events.Trigger) part {
	c, size := t.pods.byTask[trigger.Task], 0
	switch {
	case c == nil:
	case trigger.Action == bus.RestartPodAction:
		size = 1
	case trigger.Action == bus.RestartPartitionAction:
		size = c.PartitionSize
	case trigger.Action == bus.RestartTaskAction:
		size = c.Replicas
	}
	if size == 0 {
		return part{}
	}
	from := trigger.Index / size * size
	return part{c.Name, events.Span{From: from, To: min(from+size, c.Replicas)}}
}

func (t *turn) doom(parts cluster.Set[part]) {
	t.run.Doomed = slices.Clone(t.run.Doomed)
	for p := range parts {
		for _, pod := range t.pods.byTask[p.task].pods[p.From:p.To] {
			if pod != nil {
				t.run.Doomed = append(t.run.Doomed, pod.UID)
			}
		}
		t.run.Delayed = slices.DeleteFunc(t.run.Delayed, func(d events.Trigger) bool { return d.Task == p.task && p.From <= d.Index && d.Index < p.To })
	}
	t.recount()
}

// restart spends a retry, unless the job is restarting already, and fails the job if that was its last.
func (t *turn) restart(trigger events.Trigger) {
	if t.run.Phase() == batch.Restarting {
		return
	}
	trigger.At = t.now
	t.run.Trigger = &trigger
	t.enter(batch.Restarting)
	if !trigger.Free {
		if t.spend(trigger); t.job.MaxRetry > 0 && t.run.Retries >= t.job.MaxRetry {
			t.stop(batch.Failed, trigger)
		}
	}
}

func (t *turn) restartAll(trigger events.Trigger) {
	t.restart(trigger)
	if t.run.Active() {
		t.run.Version++
		t.run.OldestVersion, t.run.Resumed = t.run.Version, trigger.Action == bus.ResumeJobAction
		t.run.Staff, t.run.Delayed = nil, nil
		t.recount()
	}
}

func (t *turn) stop(phase batch.JobPhase, trigger events.Trigger) {
	trigger.At = t.now
	t.run.Trigger = &trigger
	t.run.Version++
	t.enter(phase)
	t.recount()
}
