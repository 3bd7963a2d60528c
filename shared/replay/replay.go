// Package replay runs the cores over a recorded log, and compares what they decide with what was recorded.
package replay

import (
	"fmt"
	"iter"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Summary counts what a replay went through.
type Summary struct {
	Messages, Decisions int
}

// DifferenceError is the first place where a core and the log disagree.
type DifferenceError struct {
	Sequence uint64
	Service  events.Service
	// Version is that of the Muster which recorded the decision.
	Version            string
	Recorded, Replayed string
}

func (d *DifferenceError) Error() string {
	return fmt.Sprintf("the decision of %s at sequence %d differs (recorded by version %s)\n  recorded: %s\n  replayed: %s",
		d.Service, d.Sequence, d.Version, d.Recorded, d.Replayed)
}

// term is the replay of one leader, from its Lead on.
type term struct {
	*core.Driver
	version  string
	saw      uint64
	expected []events.Event
	panicked error
}

// Verify returns a *DifferenceError for the first decision that differs. Decisions
// that a leader made but did not live to record are no difference.
func Verify(records iter.Seq2[events.Record, error], cores map[events.Service]core.New) (Summary, error) {
	var summary Summary
	state := cluster.New()
	terms := map[events.Service]*term{}
	wholeLog := false
	for message, err := range eventlog.Messages(records) {
		if err != nil {
			return summary, err
		}
		summary.Messages++
		wholeLog = wholeLog || (message.Sequence == 1 && message.Service != "")
		// After a checkpoint, one cycle may come before the service's next Lead. It is folded unchecked.
		if t := terms[message.Service]; isDecision(message) && (t != nil || wholeLog) {
			if err := t.check(message); err != nil {
				return summary, err
			}
			summary.Decisions += len(message.Events)
		}
		changes := state.Fold(message)
		if lead, leads := events.Only[*events.Lead](message); leads && cores[message.Service] != nil {
			terms[message.Service] = &term{Driver: core.NewDriver(lead, cores[message.Service], state), version: lead.Version}
		}
		for _, t := range terms {
			t.step(message, changes)
		}
	}
	return summary, nil
}

// step treats a panic as a leader does: the core decides no more.
func (t *term) step(message events.Message, changes *cluster.Changes) {
	if t.panicked != nil {
		return
	}
	t.panicked = core.Contain(func() {
		if decisions := t.Step(message, changes); len(decisions) > 0 {
			t.saw, t.expected = message.Sequence, decisions
		}
	})
}

// isDecision goes by the type too, so that a decision cannot escape the check by losing its Saw.
func isDecision(message events.Message) bool {
	if message.Service == events.Watcher || len(message.Events) == 0 {
		return false
	}
	switch message.Events[0].(type) {
	case *events.Lead, *events.Tick, *events.Refusal, *events.Preview, *events.Quote, *events.Rejection, *events.RollCall, *events.Health, *events.Damage, *events.Quarantine:
		return false
	}
	return true
}

func (t *term) check(message events.Message) error {
	if t == nil {
		return fmt.Errorf("the decision at sequence %d comes before any lead of %s", message.Sequence, message.Service)
	}
	for _, recorded := range message.Events {
		var replayed events.Event
		if len(t.expected) > 0 {
			replayed, t.expected = t.expected[0], t.expected[1:]
		}
		if replayed == nil && t.panicked != nil {
			return &DifferenceError{message.Sequence, message.Service, t.version, describe(recorded, message.Saw), t.panicked.Error()}
		}
		if replayed == nil || message.Saw != t.saw || replayed.Subject() != recorded.Subject() || !events.Same(replayed, recorded) {
			return &DifferenceError{message.Sequence, message.Service, t.version, describe(recorded, message.Saw), describe(replayed, t.saw)}
		}
	}
	return nil
}

func describe(decision events.Event, saw uint64) string {
	if decision == nil {
		return "no decision"
	}
	return fmt.Sprintf("after sequence %d, %s %s", saw, decision.Subject(), reason.Clip(string(events.JSON(decision)), 4000))
}
