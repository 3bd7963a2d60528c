// Package runner runs services: it reads the log, elects leaders, records what
// their cores decide, and only then lets their shells act.
//
// Every failure ends the same way. The session is dropped, and a new one
// rebuilds its state from the log. A log that cannot be read is first set aside.
package runner

import (
	"context"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/health"
	"github.com/muster-scheduler/muster/shared/kube"
)

// Service is what the runner needs to know of one.
type Service struct {
	Name events.Service
	// A service that decides has a core and a shell. NewShell is called at the
	// start of a term, before its Lead is written.
	NewCore  core.New
	NewShell func(context.Context, Term) (Shell, error)
	// One that only reports has NewSource instead. That is called once the Lead has
	// been folded, and may read the state; the work that it returns lasts for the term.
	NewSource func(Term) func(context.Context) error
}

// Term is what a leader's shell works with.
type Term struct {
	Kube     *kube.Clients
	Settings events.Settings
	// State may be read only during a call of the shell's methods, not from an action or a goroutine.
	State   *cluster.State
	Actions *actions.Queue
	Health  *health.Board
	// Report appends events that are no decisions. If it fails, the term is over.
	Report func(context.Context, ...events.Event) error
}

// Shell brings the cluster in line with the state, by queueing actions.
type Shell interface {
	// Sync is called after each message while the state is synced, and the first
	// time with everything, so that a new leader finishes what the old one recorded.
	Sync(*cluster.Changes)
}
