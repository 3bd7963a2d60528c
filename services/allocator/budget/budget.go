// Package budget keeps the allocator's costly work to about a tenth of its time, so that no gang holds up the others.
// It goes by counted work and the log's time, so a replay makes the same choices.
//
// Work is counted in looks at a node or a pod, each of which takes about 0.1 µs.
package budget

import (
	"time"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// Kind is a kind of costly work.
type Kind int

const (
	// Search is a long search for a placement.
	Search Kind = iota
	// Reserve is the plan of a reservation, which looks at the whole cluster.
	Reserve
	// Preempt is a search for victims, which does too.
	Preempt
	kinds
)

const (
	// QuickSteps is what any attempt may search, which settles small problems.
	QuickSteps = 150_000
	// LongSteps are allowed only from the time that Next gives.
	LongSteps = 4_000_000
	// StepsPerLook converts a search's steps.
	StepsPerLook = 16

	// gapPerLook is how long each look keeps the budget busy.
	gapPerLook = time.Microsecond
	// Plans may run ahead of the budget by a burst. A gang's first may go further, so that the retries of hopeless gangs cannot keep it waiting.
	burst      = 100 * time.Millisecond
	firstBurst = 10 * burst
	// A gang whose work fails backs off, at most for so long for each look that it cost.
	firstPause   = time.Second
	pausePerLook = 2 * time.Millisecond
	maxPause     = 2 * time.Minute
)

// Budget is one clock for all gangs and kinds, and each gang's back-off for each kind.
type Budget struct {
	state *cluster.State
	busy  time.Time
	// epochs count the changes that could make a failed plan succeed.
	epochs   [kinds]int
	accounts map[*cluster.Gang][kinds]account
	denied   time.Time
}

// account is a gang's failures in a row at one kind of work.
type account struct {
	failures int
	until    time.Time
	// epoch is one more than that of the last failure, or 0 if the gang has changed since.
	epoch int
}

// New returns a budget of which nothing is spent.
func New(state *cluster.State) *Budget {
	return &Budget{state: state, accounts: map[*cluster.Gang][kinds]account{}}
}

// Next returns the time from which a gang may do some work.
func (b *Budget) Next(kind Kind, gang *cluster.Gang) time.Time {
	at, last := b.busy, b.accounts[gang][kind]
	switch {
	case kind == Search:
	case last.epoch == 0:
		at = at.Add(-firstBurst)
	default:
		at = at.Add(-burst)
	}
	if last.until.After(at) {
		return last.until
	}
	return at
}

// Allows reports whether a gang may plan now. A plan that has failed is not repeated until something has changed.
func (b *Budget) Allows(kind Kind, gang *cluster.Gang) bool {
	if b.accounts[gang][kind].epoch == b.epochs[kind]+1 {
		return false
	}
	at := b.Next(kind, gang)
	if b.state.Now.Before(at) {
		b.denied = core.Earlier(b.denied, at)
		return false
	}
	return true
}

// Denied returns the first time at which a gang that Allows has told to wait since the last call may go on, or zero.
func (b *Budget) Denied() (at time.Time) {
	at, b.denied = b.denied, time.Time{}
	return at
}

// Use records work for which no gang backs off.
func (b *Budget) Use(looks int) {
	if b.busy.Before(b.state.Now) {
		b.busy = b.state.Now
	}
	b.busy = b.busy.Add(time.Duration(looks) * gapPerLook)
}

// Spend records work that a gang has done.
func (b *Budget) Spend(kind Kind, gang *cluster.Gang, looks int, failed bool) {
	b.Use(looks)
	if !failed {
		b.Reset(kind, gang)
		return
	}
	failures, backoff := b.accounts[gang][kind].failures+1, core.Backoff{First: firstPause, Most: min(time.Duration(looks)*pausePerLook, maxPause)}
	if kind != Search {
		backoff.First = backoff.Most // a plan that fails has ruled the gang out, while a search may only have been unlucky
	}
	b.set(kind, gang, account{failures, b.state.Now.Add(backoff.After(failures)), b.epochs[kind] + 1})
}

// Changed says that any failed plan of a kind could now succeed.
func (b *Budget) Changed(kind Kind) { b.epochs[kind]++ }

// GangChanged says so of one gang's. Its back-off runs on.
func (b *Budget) GangChanged(kind Kind, gang *cluster.Gang) {
	last := b.accounts[gang][kind]
	last.epoch = 0
	b.set(kind, gang, last)
}

// Reset forgets a gang's failures at one kind of work.
func (b *Budget) Reset(kind Kind, gang *cluster.Gang) { b.set(kind, gang, account{}) }

// Forget drops all that is known of a gang.
func (b *Budget) Forget(gang *cluster.Gang) { delete(b.accounts, gang) }

func (b *Budget) set(kind Kind, gang *cluster.Gang, to account) {
	all := b.accounts[gang]
	if all[kind] = to; all == ([kinds]account{}) {
		b.Forget(gang)
	} else {
		b.accounts[gang] = all
	}
}

// EndPauses leaves the budget as it would be after a long quiet.
func (b *Budget) EndPauses() {
	b.busy = time.Time{}
	for gang, all := range b.accounts {
		for kind := range all {
			all[kind].until = time.Time{}
		}
		b.accounts[gang] = all
	}
}
