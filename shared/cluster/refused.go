package cluster

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
)

func (s *State) setRejection(report *events.Rejection) {
	job := s.Jobs[report.Job.UID]
	if job == nil || job.Job == nil {
		return
	}
	if s.job(job.UID).Rejection = report; report.Task == "" {
		job.Rejection = nil
	}
	if job.Gang != nil {
		s.retell(job.Gang)
	}
}

// settleRefusals ends a fold. Whether a refusal is the gang's reason turns on its job.
func (s *State) settleRefusals() {
	for job := range s.changes.Jobs {
		if job.Gang != nil && (job.Rejection != nil || job.Gang.RefusedDryRun() != nil) {
			s.retell(job.Gang)
		}
	}
}

func (s *State) retell(gang *Gang) {
	s.changes.Described.Add(gang)
	s.changes.Retold.Add(gang)
}

// whyRefused returns the API server's refusal of pods that the gang should have by now, or nil.
func (g *Gang) whyRefused() *events.Reason {
	job := g.Job
	if job != nil && job.Rejection != nil && job.Rejection.Generation == job.Generation && (g.lacksPods() || g.promisesAreDue()) {
		return &events.Reason{Cause: events.PodRefused, Name: job.Rejection.Task, Detail: job.Rejection.Message}
	}
	// A dry run can be refused where the real pod would not, so it is no reason before that is overdue.
	if refused := g.RefusedDryRun(); refused != nil && g.promisesAreDue() {
		return refused
	}
	return nil
}

func (g *Gang) lacksPods() bool {
	return g.Wait != nil && (g.Wait.Why.Cause == events.TooFewPods || g.Wait.Why.Cause == events.TooFewSubgroups)
}

// hasNoOtherWait reports whether the allocator keeps nothing back but spare members.
func (g *Gang) hasNoOtherWait() bool { return g.Wait == nil || g.Wait.Why.Spare }

// promisesAreDue reports whether the gang has promised members, and nothing is left for them to wait for.
func (g *Gang) promisesAreDue() bool {
	switch {
	case g.Group == nil || !g.hasNoOtherWait():
		return false
	case g.awaitsLauncher():
		return g.Job.LauncherJob != nil && !g.Job.LauncherJob.Suspended
	}
	return g.Tally[Bound] > 0 && g.Ready == g.Tally[Bound] && len(g.promisedAsWritten()) > 0
}

// RefusedDryRun returns the refusal of the first promised member whose last dry run had one, or nil.
func (g *Gang) RefusedDryRun() *events.Reason {
	if g.Preview == nil || !slices.ContainsFunc(g.Preview.Members, func(m events.MemberPreview) bool { return m.Message != "" }) {
		return nil
	}
	for _, template := range g.ToPreview() {
		if member := g.Preview.Of(template.Role); g.Preview.Answers(template) && member.Message != "" {
			return &events.Reason{Cause: events.DryRunRefused, Name: member.Role, Detail: member.Message}
		}
	}
	return nil
}

// refusalBehind returns the refused dry run of a member that no node suits, or nil. What
// admission would have added to its template, such as a toleration, may be all that it lacks.
func (g *Gang) refusalBehind(why *events.Reason) *events.Reason {
	if why == nil || !why.SuitsNoNode() {
		return nil
	}
	if refused := g.RefusedDryRun(); refused != nil && refused.Name == why.Name {
		return refused
	}
	return nil
}
