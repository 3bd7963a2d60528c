package jobcontroller

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// usage is amounts of a namespace's ResourceQuotas, each under the name of its quota and its resource.
type usage = events.Resources

func usageOf(quota string, amounts events.Resources) (u usage) {
	for _, amount := range amounts {
		u = append(u, events.Amount{Name: corev1.ResourceName(quota) + " " + amount.Name, Value: amount.Value})
	}
	return u
}

func splitUsage(amount events.Amount) (quota string, plain events.Amount) {
	quota, name, _ := strings.Cut(string(amount.Name), " ")
	return quota, events.Amount{Name: corev1.ResourceName(name), Value: amount.Value}
}

// demand is what a job has and wants of its namespace's ResourceQuotas, as of its last turn.
type demand struct {
	job *cluster.Job
	// These are the job's. They are kept, so that two demands differ if any of them has changed.
	object           events.Object
	generation       int64
	created, arrived time.Time
	quote            *events.Quote
	ration           *events.Ration
	// quoted is set if the costs are known, and started if any of its unfinished pods has a node.
	active, admitted, quoted, started bool
	// stalled is when its pods, of which none has a node, were found unable to run. yielded is its Ration's.
	stalled, yielded time.Time
	// restarting is set while its old pods are in the way of new ones.
	restarting bool
	shares     []*share

	// lacking counts the pods that its minimum lacks, and due those of them that wait for nothing but quota.
	lacking, due int
	// need and dueNeed are their cost, and minimum is that of the whole minimum.
	need, dueNeed, minimum usage
	// bound, unbound and going are the cost of its unfinished pods, and held is their sum.
	bound, unbound, going, held usage
	// launcher is its batch Job, if that has been started.
	launcher types.UID
}

func (d *demand) hasIdlePods() bool {
	return slices.ContainsFunc(d.shares, func(s *share) bool { return len(s.idle) > 0 })
}

// share is one task's part in a demand.
type share struct {
	*events.Task
	cost usage
	// placed counts its pods that have nodes or have succeeded. Failed ones are neither those nor idle, but keep their slots.
	placed int
	// idle are its pods that have no node, in order of index.
	idle   []types.UID
	vacant []events.Span
	// waits is set if it gets no pods yet, whatever the quota.
	waits bool
	// least is how many of its pods the minimum needs.
	least int
}

func (s *share) have() int { return s.placed + len(s.idle) }

func (s *share) lacking() int { return max(0, s.least-s.have()) }

func (s *share) vacancies() (count int) {
	for _, span := range s.vacant {
		count += span.To - span.From
	}
	return count
}

// idleSpares are the idle pods that the minimum can do without.
func (s *share) idleSpares() []types.UID {
	return s.idle[min(len(s.idle), max(0, s.least-s.placed)):]
}

// firstVacant returns so many of its vacant slots.
func (s *share) firstVacant(count int) (spans []events.Span) {
	for _, span := range s.vacant {
		if span.To = min(span.To, span.From+count); span.From < span.To {
			spans, count = append(spans, span), count-(span.To-span.From)
		}
	}
	return spans
}

// newDemand takes a turn that has been taken.
func newDemand(t *turn) *demand {
	job, quotas := t.job, t.state.ResourceQuotas(t.job.Namespace)
	d := &demand{
		job: job, object: job.Object, generation: job.Generation, created: job.Created, quote: job.Quote, ration: job.Ration,
		active: t.run.Active(), admitted: isAdmitted(job), quoted: isQuoted(job, quotas),
		restarting: t.run.Phase() == batch.Restarting || len(t.pods.surplus)+len(t.pods.leaving) > 0,
	}
	for _, c := range t.pods.crews {
		s := &share{Task: c.Task, cost: costOf(job, c.Name, quotas), vacant: c.vacancies(), waits: t.pods.awaitsOthers(c)}
		for _, pod := range c.pods {
			d.count(t.state, s, pod)
		}
		d.shares = append(d.shares, s)
	}
	for _, pod := range slices.Concat(t.pods.surplus, t.pods.leaving) {
		if at := slices.IndexFunc(d.shares, func(s *share) bool { return s.Name == pod.Member.Task }); at >= 0 && !isFinished(pod) {
			d.going = d.going.Plus(d.shares[at].cost, 1)
		}
	}
	if job.Launcher != nil {
		d.addLauncher(t, costOf(job, events.LauncherRole, quotas))
	}
	if d.active {
		d.divideMinimum(hardOf(quotas))
	}
	for _, s := range d.shares {
		d.lacking, d.need, d.minimum = d.lacking+s.lacking(), d.need.Plus(s.cost, s.lacking()), d.minimum.Plus(s.cost, s.least)
		if d.unbound = d.unbound.Plus(s.cost, len(s.idle)); !s.waits && !d.restarting {
			d.due, d.dueNeed = d.due+s.lacking(), d.dueNeed.Plus(s.cost, s.lacking())
		}
	}
	if d.active && !d.started && job.Gang != nil && d.hasIdlePods() {
		d.stalled = t.state.StalledSince(job.Gang)
	}
	d.held = d.bound.Plus(d.unbound, 1).Plus(d.going, 1)
	return d
}

func (d *demand) count(state *cluster.State, s *share, pod *events.Pod) {
	switch {
	case pod == nil || pod.Phase == corev1.PodFailed:
	case isIdle(state, pod):
		s.idle = append(s.idle, pod.UID)
	case pod.Phase == corev1.PodSucceeded:
		s.placed++
	default:
		s.placed++
		d.started, d.bound = true, d.bound.Plus(s.cost, 1)
	}
}

// isIdle reports whether a pod has no node, nor is about to be bound to one.
func isIdle(state *cluster.State, pod *events.Pod) bool {
	known := state.Pods[pod.UID]
	return isUnbound(pod) && (known == nil || known.Stage != cluster.Assigned)
}

func isUnbound(pod *events.Pod) bool {
	return pod.Node == "" && (pod.Phase == "" || pod.Phase == corev1.PodPending)
}

func (d *demand) addLauncher(t *turn, cost usage) {
	launcher := t.job.LauncherJob
	s := &share{Task: t.job.Launcher, cost: cost, waits: waitsAtGate(t.job)}
	doomed := launcher != nil && launcher.UID == t.run.DoomedLauncher
	for _, pod := range t.state.LauncherPods(t.job) {
		if !pod.Deleting && !doomed {
			d.count(t.state, s, pod)
		} else if !isFinished(pod) {
			d.going, d.restarting = d.going.Plus(cost, 1), true
		}
	}
	slices.Sort(s.idle)
	if s.have() == 0 {
		s.vacant = []events.Span{{To: 1}}
	}
	if launcher != nil && !launcher.Suspended && !doomed {
		d.launcher = launcher.UID
	}
	d.shares = append(d.shares, s)
}

func waitsAtGate(job *cluster.Job) bool {
	return job.MPI != nil && job.MPI.Gated && (job.LauncherJob == nil || job.LauncherJob.Suspended)
}

// divideMinimum says how many pods of each task the minimum needs. Where it leaves a choice,
// it takes those that have nodes, then those that exist, and then those that take least of the quotas.
func (d *demand) divideMinimum(hard usage) {
	job := d.job
	rest := job.Minimum
	raise := func(s *share, to int) {
		if size := s.PartitionSize; size > 0 {
			to = (to + size - 1) / size * size
		}
		if to = min(to, s.have()+s.vacancies()); to > s.least {
			rest, s.least = rest-(to-s.least), to
		}
	}
	ownMinimums := job.TaskMinimumsApply()
	for _, s := range d.shares {
		switch {
		case s.Task == job.Launcher || waitsAtGate(job): // the gate waits for every worker
			raise(s, s.Replicas)
		case s.DependsOn != nil:
			raise(s, s.Promised)
		case s.Decides != "":
			raise(s, 1)
		case ownMinimums || s.PartitionSize > 0:
			raise(s, s.Minimum)
		}
	}
	cheapestFirst := slices.SortedStableFunc(slices.Values(d.shares), func(a, b *share) int { return cmp.Compare(dominant(a.cost, hard), dominant(b.cost, hard)) })
	for _, s := range cheapestFirst {
		raise(s, min(s.placed, s.least+rest))
	}
	for _, s := range cheapestFirst {
		raise(s, min(s.have(), s.least+rest))
	}
	for _, s := range cheapestFirst {
		if s.DependsOn == nil {
			raise(s, s.least+rest)
		}
	}
}

// dominant is the largest part of any limit that a cost takes.
func dominant(cost, hard usage) (most float64) {
	for _, amount := range cost {
		most = max(most, float64(amount.Value)/float64(hard.Get(amount.Name)+1))
	}
	return most
}

func hardOf(quotas []*events.ResourceQuota) (hard usage) {
	for _, quota := range quotas {
		hard = hard.Plus(usageOf(quota.Name, quota.Hard), 1)
	}
	return hard
}

// costOf leaves out what an older quote has and the quotas no longer limit.
func costOf(job *cluster.Job, task string, quotas []*events.ResourceQuota) (cost usage) {
	if job.Quote == nil {
		return nil
	}
	for _, quota := range quotas {
		cost = cost.Plus(usageOf(quota.Name, cluster.Where(slices.Values(job.Quote.Costs[quota.Name][task]), func(amount events.Amount) bool {
			_, limited := quota.Hard.Lookup(amount.Name)
			return limited
		})), 1)
	}
	return cost
}

func isQuoted(job *cluster.Job, quotas []*events.ResourceQuota) bool {
	return job.Quote != nil && job.Quote.Generation == job.Generation && !slices.ContainsFunc(quotas, func(quota *events.ResourceQuota) bool {
		_, has := job.Quote.Costs[quota.Name]
		return !has
	})
}
