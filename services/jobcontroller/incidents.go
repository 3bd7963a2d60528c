package jobcontroller

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// maxDelayed bounds a Run's size. An incident beyond it starts its timeout when there is room.
	maxDelayed = 1000
	// firstSignalCode is the least exit code of a process that was killed.
	firstSignalCode = 128
)

var phaseEvents = map[corev1.PodPhase]bus.Event{corev1.PodFailed: bus.PodFailedEvent, corev1.PodPending: bus.PodPendingEvent}

// incident is one of Volcano's events. Most are read from the pods as they are now, so none is lost
// while Muster is down, and none is answered twice: each action removes its cause.
type incident struct {
	event bus.Event
	events.Slot
	// pod is set for a pod that has failed or is pending.
	pod *events.Member
}

// answerIncidents takes the actions that the job's policies ask for, at once or after their timeouts.
func (t *turn) answerIncidents() {
	waiting := map[incident]events.Trigger{}
	for _, trigger := range t.run.Delayed {
		waiting[incident{event: trigger.Event, Slot: trigger.Slot}] = trigger
	}
	var due, delayed []events.Trigger
	for _, happened := range t.incidents() {
		policy, free := t.job.PolicyFor(happened.Task, happened.matches), t.isFree(happened)
		if policy == nil && free && happened.event == bus.PodFailedEvent && !t.failedLongAgo(t.pods.at(happened.Slot)) {
			policy = &events.Policy{Action: bus.RestartPodAction}
		} else if policy == nil {
			continue
		}
		trigger, known := waiting[incident{event: happened.event, Slot: happened.Slot}]
		if !known {
			trigger = events.Trigger{Event: happened.event, Action: policy.Action, Slot: happened.Slot}
			trigger.At = happened.since(t.now).Add(ptr.Deref(policy.Timeout, 0))
		}
		trigger.Free = trigger.Free || free
		if _, stops := events.StoppingActions[trigger.Action]; stops && trigger.Free && isFailure(trigger.Event) { // the pod has only lost its peers
			trigger.Action = bus.RestartPodAction
		}
		if t.reached(trigger.At) && (!t.isFatal(trigger) || !t.inDoubt()) {
			due = append(due, trigger)
		} else if happened.event != bus.PodPendingEvent && len(delayed) < maxDelayed {
			delayed = append(delayed, trigger)
		}
	}
	t.run.Delayed = delayed
	t.act(due...)
}

func isFailure(event bus.Event) bool {
	return event == bus.PodFailedEvent || event == bus.TaskFailedEvent
}

// since needs no record for a pending pod, which has been so all its life.
func (i incident) since(now time.Time) time.Time {
	if i.event == bus.PodPendingEvent {
		return i.pod.Created
	}
	return now
}

func (t *turn) incidents() []incident {
	all := t.evictions()
	for _, c := range t.pods.crews {
		all = append(all, c.incidents(t.run.Version)...)
	}
	gang, last := t.job.Gang, ptr.Deref(t.run.Trigger, events.Trigger{})
	// A gang that is still getting its pods has not fallen below its minimum.
	hasRun := t.run.Order(batch.Running) > t.run.Order(batch.Restarting)
	if t.job.Kind == events.KindVolcano && hasRun && t.pods.running > 0 && gang != nil &&
		gang.InPhase(scheduling.PodGroupUnknown) && gang.Phase.Since.After(last.At) {
		all = append(all, incident{event: bus.JobUnknownEvent})
	}
	return all
}

// evictions lists the slots whose pods somebody else has deleted or stopped since the last Run,
// and those of earlier ones that have a timeout and no running pod yet.
func (t *turn) evictions() (all []incident) {
	var seen cluster.Set[events.Slot]
	add := func(slot events.Slot) {
		if !seen.Has(slot) {
			seen.Add(slot)
			all = append(all, incident{event: bus.PodEvictedEvent, Slot: slot})
		}
	}
	for _, trigger := range t.run.Delayed {
		if pod := t.pods.at(trigger.Slot); trigger.Event == bus.PodEvictedEvent && t.pods.has(trigger.Slot) && (pod == nil || pod.Phase == corev1.PodPending) {
			add(trigger.Slot)
		}
	}
	for _, staffing := range t.run.Staff {
		from := 0
		for _, vacant := range append(slices.Clip(staffing.Vacant), events.Span{From: staffing.Replicas}) {
			for index := from; index < vacant.From; index++ {
				if slot := (events.Slot{Task: staffing.Task, Index: index}); t.pods.has(slot) && t.pods.at(slot) == nil && !t.losses.refused.Has(jobSlot{t.job.UID, slot}) {
					add(slot)
				}
			}
			from = vacant.To
		}
	}
	return all
}

func (c *crew) incidents(version int) (all []incident) {
	var worst *events.Member // the pod of this version with the most restarts
	for _, pod := range c.pods {
		if pod == nil || pod.Member.Version < version {
			continue
		}
		if event, is := phaseEvents[pod.Phase]; is {
			all = append(all, incident{event, pod.Member.Slot, pod.Member})
		}
		if worst == nil || pod.Member.Restarts > worst.Restarts {
			worst = pod.Member
		}
	}
	if worst != nil && c.succeeded == c.Replicas {
		all = append(all, incident{event: bus.TaskCompletedEvent, Slot: worst.Slot})
	} else if worst != nil && c.MaxRestarts > 0 && c.restarts >= c.MaxRestarts {
		all = append(all, incident{event: bus.TaskFailedEvent, Slot: worst.Slot})
	}
	return all
}

func (i incident) matches(policy events.Policy) bool {
	if policy.Covers(i.event) {
		return i.event != bus.PodPendingEvent || policy.Timeout != nil
	}
	if i.event != bus.PodFailedEvent {
		return false
	}
	code := i.pod.ExitCode
	return (policy.ExitCode != 0 && code != nil && *code == policy.ExitCode) ||
		(policy.Reason != "" && policy.Reason == i.pod.Reason) ||
		(policy.Signalled && (code == nil || *code >= firstSignalCode))
}
