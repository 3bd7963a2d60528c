package jobspec

import (
	"fmt"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// Queue is what is known of the queue that a new job names.
type Queue struct {
	Name   string
	Exists bool
	State  scheduling.QueueState
}

// Missing does not hold for the default queue, which gang-admission is about to make.
func (q Queue) Missing() bool { return !q.Exists && q.Name != scheduling.DefaultQueue }

// Refusal says why the queue takes no new job of a kind, or is empty.
// Kubeflow's kinds may come before their queue, since their own operators allow that.
func (q Queue) Refusal(kind events.JobKind) string {
	switch {
	case q.Name == events.RootQueue:
		return "the root queue takes no jobs"
	case q.State == scheduling.QueueStateClosed || q.State == scheduling.QueueStateClosing:
		return fmt.Sprintf("the queue is %s, and takes no new jobs", q.State)
	case q.Missing() && kind == events.KindVolcano:
		return "there is no such queue"
	}
	return ""
}
