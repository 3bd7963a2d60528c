package jobcontroller

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxMarked bounds the size of a Run. One marked pod that goes is enough to excuse the job.
const maxMarked = 256

// victims gives the preemptor of each pod that a plan of the allocator lists now. It only indexes the state.
type victims map[types.UID]*cluster.Gang

// observe returns the jobs whose pods the new plans list.
func (v victims) observe(state *cluster.State, replanned cluster.Set[*cluster.Gang]) (jobs cluster.Set[*cluster.Job]) {
	if len(replanned) > 0 {
		maps.DeleteFunc(v, func(_ types.UID, preemptor *cluster.Gang) bool { return replanned.Has(preemptor) })
	}
	for preemptor := range replanned {
		for _, victim := range preemptor.Victims() {
			for _, uid := range victim.Pods {
				v[uid] = preemptor
				if pod := state.Pods[uid]; pod != nil && pod.Gang != nil && pod.Gang.Job != nil {
					jobs.Add(pod.Gang.Job)
				} else if pod != nil && pod.Member != nil && state.Jobs[pod.Member.Job] != nil {
					jobs.Add(state.Jobs[pod.Member.Job]) // its PodGroup is not the job's own
				}
			}
		}
	}
	return jobs
}

// marks reports whether a pod is marked for eviction, by the allocator or by Kubernetes.
func (v victims) marks(pod *events.Pod) bool { return v[pod.UID] != nil || pod.Member.Disrupted }

// losses are those since the last round. Their pods may have gone by the next.
type losses struct {
	// disrupted has the jobs and launchers that have lost a pod through no fault of their own.
	disrupted cluster.Set[types.UID]
	// struck has those among them whose kubelets ended a running pod. A kubelet tells of that only afterwards.
	struck cluster.Set[types.UID]
	// refused has the slots whose pods never ran.
	refused cluster.Set[jobSlot]
}

type jobSlot struct {
	job types.UID
	events.Slot
}

func (l *losses) observe(changes *cluster.Changes, victims victims, nodes *ailing) {
	for pod := range changes.Pods {
		if pod.Member == nil {
			continue
		}
		vanished := pod.Stage == cluster.Gone && !isFinished(pod.Pod)
		if (victims.marks(pod.Pod) && (vanished || isLost(pod.Pod))) || (vanished && nodes.mishapOf(pod.Pod).Fault != "") {
			l.disrupted.Add(pod.Member.Job)
		}
		if pod.Member.Refused {
			l.refused.Add(jobSlot{pod.Member.Job, pod.Member.Slot})
		} else if pod.Member.Disrupted && pod.Member.Reason != "" {
			l.struck.Add(pod.Member.Job)
		}
	}
}

func isLost(pod *events.Pod) bool {
	return pod.Phase == corev1.PodFailed || (pod.Deleting && pod.Phase != corev1.PodSucceeded)
}

// followDisruptions works out whether the job or its launcher is losing pods through no fault of its own.
//
// A pod may have been evicted just before its plan was called off, and its facts may come much later.
// Kubernetes marks every pod that it evicts, so a fact of a loss settles the matter: if nothing marks the pod
// by then, the loss counts. But the watcher can miss that fact, so the Run remembers the marks.
func (t *turn) followDisruptions(victims victims) {
	var wasMarked cluster.Set[types.UID]
	for owner, pods := range t.run.Marked {
		for _, uid := range pods {
			if wasMarked.Add(uid); t.state.Fact(uid) == nil {
				t.losses.disrupted.Add(owner)
			}
		}
	}
	t.run.Marked = map[types.UID][]types.UID{}
	for pod := range podsOf(t.state, t.job) {
		switch owner, marked := pod.Member.Job, victims.marks(pod); {
		case isLost(pod) && marked:
			t.losses.disrupted.Add(owner)
		case !isLost(pod) && !isFinished(pod) && (marked || wasMarked.Has(pod.UID)):
			t.run.Marked[owner] = append(t.run.Marked[owner], pod.UID)
		}
	}
	for owner, pods := range t.run.Marked {
		slices.Sort(pods)
		t.run.Marked[owner] = pods[:min(len(pods), maxMarked)]
	}
	t.blameless = t.losses.disrupted.Has(t.job.UID) || isDisrupted(t.job)
}

// isDisrupted reports whether the job's pods are being drained, preempted or rolled back.
func isDisrupted(job *cluster.Job) bool {
	if job.Gang != nil && job.Gang.Placement.RollingBack() {
		return true
	}
	for _, pod := range job.Pods {
		if pod.Member.Disrupted && (pod.Deleting || pod.Phase != corev1.PodSucceeded) {
			return true
		}
	}
	return false
}
