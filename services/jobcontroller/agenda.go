package jobcontroller

import (
	"context"
	"sync"
	"time"

	"github.com/muster-scheduler/muster/events"
)

// patience is how long the fact that follows a write may take before the write is repeated.
// A pod that is deleted the moment that it is made may leave no fact at all.
const patience = 10 * time.Second

// chore is one write, or a few that belong together.
type chore struct {
	// name tells it from the job's other chores, past and present.
	name string
	// once is set if no fact will show that it is done.
	once bool
	do   func(*site, context.Context) error
}

// plan is the chores of a job, in stages. Those of one stage run side by side.
type plan struct {
	job    *events.Job
	run    *events.Run
	group  string // the name of the job's PodGroup, if it has one
	stages [][]chore
	terms
	// rejection is the log's, and retries is set if the plan makes a pod of its task.
	rejection *events.Rejection
	retries   bool
}

// agenda keeps a job's latest plan, and which of its chores have been started. So
// a pod is created once, however many plans are made before its fact arrives.
type agenda struct {
	mu      sync.Mutex
	plan    *plan
	started map[string]time.Time
}

// outlook sums up an agenda.
type outlook struct {
	// due is set if a chore is to be started, and awaited if the plan has chores that end with a fact.
	due, awaited bool
}

func (a *agenda) set(next *plan) outlook {
	a.mu.Lock()
	defer a.mu.Unlock()
	started := a.started
	a.plan, a.started = next, map[string]time.Time{}
	for c := range next.chores {
		if at, is := started[c.name]; is {
			a.started[c.name] = at
		}
	}
	return a.outlook()
}

func (a *agenda) outlook() (o outlook) {
	for c := range a.plan.chores {
		o.due, o.awaited = o.due || a.isDue(c), o.awaited || !c.once
	}
	return o
}

func (a *agenda) isDue(c chore) bool {
	at, started := a.started[c.name]
	return !started || (!c.once && time.Since(at) >= patience)
}

// take starts the chores that are due. It returns nil if there are none.
func (a *agenda) take() (*plan, outlook) {
	a.mu.Lock()
	defer a.mu.Unlock()
	o := a.outlook()
	if !o.due {
		return nil, o
	}
	taken := *a.plan
	taken.stages = make([][]chore, len(a.plan.stages))
	for i, stage := range a.plan.stages {
		for _, c := range stage {
			if a.isDue(c) {
				taken.stages[i] = append(taken.stages[i], c)
				a.started[c.name] = time.Now()
			}
		}
	}
	return &taken, o
}

// putBack makes the chores of a plan due again, except those that are done. The wait for their facts begins now.
func (a *agenda) putBack(taken *plan, done *sync.Map) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for c := range taken.chores {
		if _, isDone := done.Load(c.name); !isDone {
			delete(a.started, c.name)
		} else if _, awaited := a.started[c.name]; awaited {
			a.started[c.name] = time.Now()
		}
	}
}

func (p *plan) chores(yield func(chore) bool) {
	if p == nil {
		return
	}
	for _, stage := range p.stages {
		for _, c := range stage {
			if !yield(c) {
				return
			}
		}
	}
}
