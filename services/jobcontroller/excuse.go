package jobcontroller

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/muster-scheduler/muster/events"
)

const (
	// prelude is how long a fault may do harm before it shows. Kubernetes takes 50 s to miss a node.
	prelude = 2 * time.Minute
	// aftermath is how long a pod may take to fail of the loss of a peer. PyTorch waits 10 minutes for NCCL.
	aftermath = 15 * time.Minute
	// maxSpent bounds the size of a Run.
	maxSpent = 64
)

// followFaults holds a job blameless while a node harms one of its pods, and gives back what the first signs cost.
func (t *turn) followFaults(nodes *ailing) {
	if t.losses.struck.Has(t.job.UID) {
		t.refund()
	}
	var setback *events.Setback
	for pod := range podsOf(t.state, t.job) {
		mishap := nodes.mishapOf(pod)
		if mishap.Fault == "" || pod.Phase == corev1.PodSucceeded || t.failedLongAgo(pod) {
			continue
		}
		if t.blameless = true; isLost(pod) {
			t.losses.disrupted.Add(pod.Member.Job)
		}
		if !pod.Member.Refused {
			t.refund()
		}
		if setback == nil || pod.UID < setback.Pod.UID {
			setback = &events.Setback{Pod: pod.Object, Node: pod.Node, Mishap: mishap, At: t.now}
		}
	}
	if last := t.run.Setback; setback != nil && (last == nil || last.Pod != setback.Pod || last.Mishap != setback.Mishap) {
		t.run.Setback = setback
	}
}

// failedLongAgo tells a pod that has stayed in its slot since a failure of its own. One that a policy answers does not stay.
func (t *turn) failedLongAgo(pod *events.Pod) bool {
	member := pod.Member
	return pod.Phase == corev1.PodFailed && !member.Disrupted && !member.Ended.IsZero() && t.now.Sub(member.Ended) > prelude &&
		t.job.PolicyFor(member.Task, incident{bus.PodFailedEvent, member.Slot, member}.matches) == nil
}

// spend counts a retry, and remembers it for as long as a fault may yet turn out to be its cause.
func (t *turn) spend(trigger events.Trigger) {
	t.run.Retries++
	if trigger.Event != bus.CommandIssuedEvent {
		recent := t.recentlySpent()
		t.run.Spent = slices.Concat(recent[max(0, len(recent)+1-maxSpent):], []time.Time{t.now})
	}
}

func (t *turn) recentlySpent() []time.Time {
	return slices.DeleteFunc(slices.Clone(t.run.Spent), func(at time.Time) bool { return t.now.Sub(at) > prelude })
}

func (t *turn) refund() {
	count := len(t.recentlySpent())
	t.run.Retries, t.run.Refunded, t.run.Spent = t.run.Retries-count, t.run.Refunded+count, nil
}

// followExcuse extends the excuse to all pods while the job is blameless, and ends it when it has run out or covers nothing.
func (t *turn) followExcuse() {
	excuse := t.run.Excuse
	switch {
	case t.blameless:
		excuse = &events.Excuse{}
		for _, pod := range t.job.Pods {
			if pod.Member.Created.After(excuse.Newest) {
				excuse.Newest = pod.Member.Created
			}
		}
		if launcher := t.job.LauncherJob; launcher != nil && !launcher.Suspended {
			excuse.Launcher = launcher.UID
		}
		if t.losses.disrupted.Has(t.job.UID) { // no fact need follow a loss that was seen only in passing
			t.wakeAt(t.now.Add(prelude))
		}
	case excuse == nil:
		return
	case excuse.Until.IsZero() && !t.lacksPods():
		excuse = new(*excuse)
		excuse.Until = t.now.Add(aftermath)
	}
	t.run.Excuse = excuse
	if !t.blameless && (!t.excusesAny() || (!excuse.Until.IsZero() && t.reached(excuse.Until))) {
		t.run.Excuse = nil
	}
}

// lacksPods reports whether the gang is below its minimum for pods that have yet to start. That may take hours, and those that run time out.
func (t *turn) lacksPods() bool {
	lacking := t.pods.pending
	for _, c := range t.pods.crews {
		if !t.pods.awaitsOthers(c) {
			lacking += c.vacant()
		}
	}
	return lacking > t.spares()
}

// spares is how many of its pods the gang can do without.
func (t *turn) spares() int { return max(0, t.pods.slots-t.job.Minimum) }

// excuses reports whether the failure of a pod is put down to its node or its peers.
func (t *turn) excuses(member *events.Member) bool {
	outgrewLimits := member.Reason == "Evicted" && !member.Disrupted
	return t.run.Excuse != nil && !member.Created.After(t.run.Excuse.Newest) && !outgrewLimits
}

func (t *turn) excusesLauncher() bool {
	return t.run.Excuse != nil && t.job.LauncherJob != nil && t.job.LauncherJob.UID == t.run.Excuse.Launcher
}

func (t *turn) excusesAny() bool {
	for _, pod := range t.job.Pods {
		if t.excuses(pod.Member) {
			return true
		}
	}
	return t.excusesLauncher()
}

// isFree reports whether the answer to an incident spends no retry.
func (t *turn) isFree(happened incident) bool {
	switch {
	case t.blameless:
		return true
	case happened.event == bus.PodFailedEvent:
		return t.excuses(happened.pod)
	}
	return happened.event == bus.JobUnknownEvent && t.run.Excuse != nil
}

// forgiveRestarts takes all the container restarts of some pods off the count, since nothing tells when each took place.
func (t *turn) forgiveRestarts(forgives func(*events.Pod) bool) {
	var forgiven map[string]int
	for _, c := range t.pods.crews {
		all, excused := 0, 0
		for _, pod := range c.pods {
			if pod == nil || isFinished(pod) {
				continue
			}
			if all += pod.Member.Restarts; forgives(pod) {
				excused += pod.Member.Restarts
			}
		}
		if count := max(excused, min(all, t.run.Forgiven[c.Name])); count > 0 {
			if forgiven == nil {
				forgiven = map[string]int{}
			}
			forgiven[c.Name] = count
		}
	}
	if !maps.Equal(forgiven, t.run.Forgiven) {
		t.run.Forgiven = forgiven
		t.recount()
	}
}
