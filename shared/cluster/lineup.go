package cluster

import (
	"math"
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// maxSummed pods of the largest requests do not overflow an amount. No gang of more can be placed.
const maxSummed = 1 << 14

// progress names the steps of a JobSet that have unfinished pods, and those that have completed.
type progress struct{ running, complete Set[string] }

// progressOf trusts the pods more than the JobSet's status, which is written after them.
func (g *Gang) progressOf(set *events.JobSet) (p progress) {
	for i := range set.Steps {
		step := &set.Steps[i]
		if pods := g.Roles[step.Template.Role]; step.Minimum > 0 && pods.Unbound()+pods[Bound] > 0 {
			p.running.Add(step.Name)
			p.complete.Add(step.AfterComplete...)
		} else if step.Complete {
			p.complete.Add(step.Name)
		}
	}
	return p
}

// lineup is the steps that run together: those that have not completed, and wait for no other to.
type lineup struct {
	// begun also names those whose pods are no members.
	begun Set[string]
	// promised are those of the due ones that get their pods once others are Ready.
	due, promised []*events.Step
}

func (p progress) lineup(steps []events.Step) (l lineup) {
	for i := range steps {
		step := &steps[i]
		waits := slices.ContainsFunc(step.AfterComplete, func(other string) bool { return !p.complete.Has(other) }) ||
			slices.ContainsFunc(step.AfterReady, func(other string) bool { return !p.complete.Has(other) && !l.begun.Has(other) })
		if !p.running.Has(step.Name) && (waits || p.complete.Has(step.Name)) {
			continue
		}
		if l.begun.Add(step.Name); step.Minimum == 0 {
			continue
		}
		if l.due = append(l.due, step); slices.ContainsFunc(step.AfterReady, l.begun.Has) {
			l.promised = append(l.promised, step)
		}
	}
	return l
}

func (l lineup) minimum() (minimum events.Minimum) {
	minimum.Roles = map[string]int{}
	for _, step := range l.due {
		minimum.Members = min(minimum.Members+step.Minimum, math.MaxInt32)
		minimum.Roles[step.Template.Role] += step.Minimum
	}
	return minimum
}

func (l lineup) requests() (requests events.Resources) {
	left := maxSummed
	for _, step := range l.due {
		pods := min(step.Minimum+step.Followers, left)
		requests, left = requests.Plus(step.Template.Needs.Requests, pods), left-pods
	}
	return requests
}

// peak returns the most that the JobSet asks for while a step of the present lineup still runs, as servers do that wait for workers
// which wait for an initializer. It reports whether that is more than the minimum takes. It uses up the progress.
func (p progress) peak(steps []events.Step, now lineup) (peak events.Resources, announces bool) {
	peak, announces = now.requests(), slices.ContainsFunc(now.due, func(step *events.Step) bool { return step.Followers > 0 })
	for i := range steps {
		if now.begun.Has(steps[i].Name) || p.complete.Has(steps[i].Name) {
			continue
		}
		for _, awaited := range steps[i].AfterComplete {
			p.complete.Add(awaited)
			delete(p.running, awaited)
		}
		next := p.lineup(steps)
		if !slices.ContainsFunc(now.due, func(step *events.Step) bool { return next.begun.Has(step.Name) }) {
			break
		}
		more := slices.DeleteFunc(slices.Clone(next.requests().Plus(peak, -1)), func(a events.Amount) bool { return a.Value <= 0 })
		peak, announces = peak.Plus(more, 1), announces || len(more) > 0
	}
	return peak, announces
}
