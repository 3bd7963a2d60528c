package jobcontroller

import (
	"cmp"
	"iter"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// roster sorts a job's pods into those that stay, each in its slot, and those that go.
type roster struct {
	crews  []*crew // in the order of the tasks
	byTask map[string]*crew
	headcount
	// surplus pods are to be deleted, and leaving ones are being deleted. Neither list has an order.
	surplus, leaving []*events.Pod
}

// crew is the pods of one task.
type crew struct {
	*events.Task
	// pods has nil for a vacant slot.
	pods []*events.Pod
	headcount
}

// headcount counts the pods that stay.
type headcount struct {
	slots, pending, running, succeeded, failed int
	// ready counts those that have succeeded too, and restarts the containers of those that are unfinished, less what is forgiven.
	ready, restarts int
}

func newRoster(job *cluster.Job, run *events.Run) *roster {
	r := &roster{byTask: make(map[string]*crew, len(job.Tasks))}
	for i := range job.Tasks {
		task := &job.Tasks[i]
		c := &crew{Task: task, pods: make([]*events.Pod, task.Replicas), headcount: headcount{slots: task.Replicas}}
		r.crews = append(r.crews, c)
		r.byTask[task.Name] = c
		r.slots += task.Replicas
	}
	doomed := sets.New(run.Doomed...)
	var givenBack cluster.Set[types.UID]
	givenBack.Add(run.GivenBack...)
	for _, pod := range job.Pods {
		switch hasSlot := r.has(pod.Member.Slot); {
		case pod.Deleting:
			r.leaving = append(r.leaving, pod)
		case isSurplus(job.Job, run, pod, doomed) || (!hasSlot && run.Active()) || (givenBack.Has(pod.UID) && isUnbound(pod)):
			r.surplus = append(r.surplus, pod)
		case hasSlot:
			// A pod's successor can be reported just ahead of the news that it has gone.
			slot := &r.byTask[pod.Member.Task].pods[pod.Member.Index]
			if *slot == nil || byAge(*slot, pod) < 0 {
				*slot = pod
			}
		}
	}
	for _, c := range r.crews {
		for _, pod := range c.pods {
			if pod != nil {
				c.add(pod)
				r.add(pod)
			}
		}
		forgiven := min(c.restarts, run.Forgiven[c.Name])
		c.restarts, r.restarts = c.restarts-forgiven, r.restarts-forgiven
	}
	return r
}

// Surplus returns the pods that a job's Run has deleted, in no order.
func Surplus(job *cluster.Job) []*events.Pod { return newRoster(job, job.Run).surplus }

func (r *roster) has(slot events.Slot) bool {
	c := r.byTask[slot.Task]
	return c != nil && slot.Index < c.Replicas
}

// at returns the pod that stays in a slot, or nil.
func (r *roster) at(slot events.Slot) *events.Pod {
	if !r.has(slot) {
		return nil
	}
	return r.byTask[slot.Task].pods[slot.Index]
}

func isSurplus(job *events.Job, run *events.Run, pod *events.Pod, doomed sets.Set[types.UID]) bool {
	switch {
	case run.Phase() == events.Suspended:
		return true
	case !run.Active():
		return job.Clean == mpi.CleanPodPolicyAll || (job.Clean == mpi.CleanPodPolicyRunning && !isFinished(pod))
	case pod.Member.Version < run.OldestVersion && (!run.Resumed || pod.Phase != corev1.PodSucceeded):
		return true
	}
	return pod.Member.Discarded || doomed.Has(pod.UID) || (pod.Member.Disrupted && pod.Phase == corev1.PodFailed)
}

func isFinished(pod *events.Pod) bool {
	return pod.Phase == corev1.PodSucceeded || pod.Phase == corev1.PodFailed
}

func byAge(a, b *events.Pod) int {
	return cmp.Or(a.Member.Created.Compare(b.Member.Created), cmp.Compare(a.UID, b.UID))
}

func (h *headcount) add(pod *events.Pod) {
	switch pod.Phase {
	case corev1.PodSucceeded:
		h.succeeded++
	case corev1.PodFailed:
		h.failed++
	case corev1.PodRunning:
		h.running++
	default:
		h.pending++
	}
	if pod.Ready || pod.Phase == corev1.PodSucceeded {
		h.ready++
	}
	if !isFinished(pod) {
		h.restarts += pod.Member.Restarts
	}
}

func (h headcount) finished() int { return h.succeeded + h.failed }

func (h headcount) vacant() int { return h.slots - h.pending - h.running - h.finished() }

// vacancies lists the slots that have no pod.
func (c *crew) vacancies() (spans []events.Span) {
	for index, pod := range c.pods {
		if last := len(spans) - 1; pod == nil && last >= 0 && spans[last].To == index {
			spans[last].To++
		} else if pod == nil {
			spans = append(spans, events.Span{From: index, To: index + 1})
		}
	}
	return spans
}

// awaitsOthers reports whether the tasks that a crew depends on keep it from getting pods.
func (r *roster) awaitsOthers(c *crew) bool {
	unready := 0
	for _, name := range c.DependsOn {
		if other := r.byTask[name]; other.ready < other.Minimum {
			unready++
		}
	}
	return unready > 0 && (!c.DependsOnAny || unready == len(c.DependsOn))
}

// podsOf yields a job's pods and those of its launcher, in no order.
func podsOf(state *cluster.State, job *cluster.Job) iter.Seq[*events.Pod] {
	return func(yield func(*events.Pod) bool) {
		for _, pods := range [...]map[types.UID]*events.Pod{job.Pods, state.LauncherPods(job)} {
			for _, pod := range pods {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// jobOf returns the job that has a pod among its podsOf, or nil.
func jobOf(state *cluster.State, member *events.Member) *cluster.Job {
	if launcher, is := state.Fact(member.Job).(*events.Launcher); is {
		return state.Jobs[launcher.MPIJob]
	}
	return state.Jobs[member.Job]
}

func countRunning(pods iter.Seq[*events.Pod]) (running int) {
	for pod := range pods {
		if pod.Phase == corev1.PodRunning && !pod.Deleting {
			running++
		}
	}
	return running
}
