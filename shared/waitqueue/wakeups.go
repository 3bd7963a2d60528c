package waitqueue

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// ReviewDelay gathers the changes that free nothing for any one gang, but may still alter the answer for some.
const ReviewDelay = time.Second

// wakeups are what gives a gang a turn whatever room there is. The gang need not have an entry.
type wakeups struct {
	alarms core.Alarms[*cluster.Gang]
	// nodesOf is the reverse of onNode.
	onNode      cluster.Index[string, *cluster.Gang]
	nodesOf     map[*cluster.Gang][]string
	onPods      map[*cluster.Gang][]func() bool
	onCatalogue cluster.Set[*cluster.Gang]

	// woken and everyone gather the wake-ups until the next cycle.
	woken    cluster.Set[*cluster.Gang]
	everyone bool
	review   time.Time
}

func (w *wakeups) forget(gang *cluster.Gang) {
	w.alarms.Clear(gang)
	delete(w.onPods, gang)
	delete(w.onCatalogue, gang)
	for _, node := range w.nodesOf[gang] {
		w.onNode.Remove(node, gang)
	}
	delete(w.nodesOf, gang)
}

// AwaitTime wakes a gang at a time, unless that is zero or it is woken sooner.
func (q *Queue[N, G]) AwaitTime(gang *cluster.Gang, at time.Time) {
	if !at.IsZero() {
		q.wakeups.alarms.Set(gang, at)
	}
}

// AwaitNodes wakes a gang at any change to one of the nodes.
func (q *Queue[N, G]) AwaitNodes(gang *cluster.Gang, nodes []string) {
	for _, node := range nodes {
		q.wakeups.onNode.Add(node, gang)
		q.wakeups.nodesOf[gang] = append(q.wakeups.nodesOf[gang], node)
	}
}

// AwaitPods wakes a gang in the first cycle in which moved reports that a pod which concerns it has come or gone.
func (q *Queue[N, G]) AwaitPods(gang *cluster.Gang, moved func() bool) {
	q.wakeups.onPods[gang] = append(q.wakeups.onPods[gang], moved)
}

// AwaitCatalogue wakes a gang at any edit to claims, volumes, devices or the network.
func (q *Queue[N, G]) AwaitCatalogue(gang *cluster.Gang) { q.wakeups.onCatalogue.Add(gang) }

// Requeue gives gangs a turn in the next cycle.
func (q *Queue[N, G]) Requeue(gangs cluster.Set[*cluster.Gang]) { q.wakeups.woken.AddAll(gangs) }

// PodsChanged requeues every gang that awaits pods.
func (q *Queue[N, G]) PodsChanged() {
	for gang := range q.wakeups.onPods {
		q.wakeups.woken.Add(gang)
	}
}

// CatalogueChanged requeues every gang that awaits the catalogue.
func (q *Queue[N, G]) CatalogueChanged() { q.Requeue(q.wakeups.onCatalogue) }

// Observe notes whom a change could help.
func (q *Queue[N, G]) Observe(changes *cluster.Changes) {
	q.pools.observe(changes)
	for node := range changes.Nodes {
		q.Requeue(q.wakeups.onNode[node.Name])
	}
	if len(changes.Edits) > 0 {
		q.PodsChanged() // a namespace may have new labels
	}
	if len(changes.Edits) > 0 || changes.NodeFacts { // the network's domains are made of nodes
		q.CatalogueChanged()
	}
	q.wakeups.everyone = q.wakeups.everyone || changes.QueuePolicy || changes.Priorities
}

// Woken begins a cycle. It returns the gangs that are owed a turn, and marks the pools that have grown.
func (q *Queue[N, G]) Woken() cluster.Set[*cluster.Gang] {
	w := &q.wakeups
	q.pass = pass[N, G]{cycle: q.pass.cycle + 1}
	woken := w.alarms.Ring(q.state.Now)
	woken.AddAll(w.woken)
	if w.everyone {
		for gang := range q.byGang {
			woken.Add(gang)
		}
	}
	w.woken, w.everyone = nil, false
	for gang, tests := range w.onPods {
		if slices.ContainsFunc(tests, func(moved func() bool) bool { return moved() }) {
			woken.Add(gang)
		}
	}
	q.pools.markGrown(q.state)
	for e := range q.partial {
		if e.AnyPoolGrew() {
			woken.Add(e.Gang)
		}
	}
	return woken
}

// Idle reports whether a cycle would find nobody to serve, alarms and the review aside.
func (q *Queue[N, G]) Idle() bool {
	return len(q.wakeups.woken)+len(q.pools.grown)+len(q.pools.freedNodes)+len(q.pools.freedQueues) == 0
}

// Deadline is when the next cycle is needed even if nothing changes, or zero.
func (q *Queue[N, G]) Deadline() time.Time {
	if !q.Idle() {
		return q.state.Now
	}
	return core.Earlier(q.wakeups.alarms.Next(), q.wakeups.review)
}

// ReviewBy asks for a look at all the entries no later than a time.
func (q *Queue[N, G]) ReviewBy(at time.Time) { q.wakeups.review = core.Earlier(q.wakeups.review, at) }

// ReviewSoon asks for a review that will also take in the changes which follow this one.
func (q *Queue[N, G]) ReviewSoon() {
	if !q.Empty() {
		q.ReviewBy(q.state.Now.Add(ReviewDelay))
	}
}

// ReviewDue reports whether the time for a review has come. It stays so until EndReview.
func (q *Queue[N, G]) ReviewDue() bool {
	return !q.wakeups.review.IsZero() && !q.state.Now.Before(q.wakeups.review)
}

// EndReview says that all the entries have been looked at.
func (q *Queue[N, G]) EndReview() {
	q.wakeups.review = time.Time{}
	for pool := range q.pools.ofNodes {
		pool.unreviewed = false
	}
}
