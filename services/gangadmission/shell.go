package gangadmission

import (
	"context"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Service returns gang-admission.
func Service() runner.Service {
	return runner.Service{
		Name:    events.Admission,
		NewCore: NewCore,
		NewShell: func(_ context.Context, term runner.Term) (runner.Shell, error) {
			return shell{term, map[*cluster.Queue]string{}}, nil
		},
	}
}

type shell struct {
	runner.Term
	// flagged is the fault that was last posted of each queue.
	flagged map[*cluster.Queue]string
}

func (s shell) Sync(changes *cluster.Changes) {
	if changes.QueuePolicy {
		s.ensureBuiltInQueues()
	}
	for pod := range changes.Pods {
		s.syncPlainPod(pod)
	}
	for gang := range changes.Retold {
		s.syncAutomaticGroup(gang)
	}
	for gang := range changes.Described {
		s.syncGroupStatus(gang)
	}
	for gang := range changes.Gangs {
		s.syncGroupStatus(gang)
		s.syncScaledToZero(gang)
	}
	s.syncQueues(changes)
}
