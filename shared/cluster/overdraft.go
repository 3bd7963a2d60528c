package cluster

import "github.com/muster-scheduler/muster/events"

func (s *State) setOverdraft(decision *events.Overdraft) {
	if s.Overdrafts[decision.Queue] = decision; decision.Empty() {
		delete(s.Overdrafts, decision.Queue)
	}
	s.changes.Overdrafts = true
}
