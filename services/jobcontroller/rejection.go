package jobcontroller

import (
	"errors"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
)

// rejectionAfter returns what the outcome of a plan adds to the log's word on refused pods, or nil.
func (p *plan) rejectionAfter(outcome error) *events.Rejection {
	if outcome == nil && p.retries {
		return &events.Rejection{Job: p.job.Object}
	}
	failure, ofPod := errors.AsType[podError](outcome)
	if !ofPod || !kube.IsRefusal(outcome) || kube.IsRace(outcome) {
		return nil
	}
	old, message := p.rejection, kube.WhyRefused(outcome)
	switch {
	case message == "" && old != nil && old.Task == failure.task: // only quota is lacking now
		return &events.Rejection{Job: p.job.Object}
	case message == "" || (old != nil && old.Generation == p.job.Generation && old.Message == message):
		return nil
	}
	return &events.Rejection{Job: p.job.Object, Generation: p.job.Generation, Task: failure.task, Message: message}
}
