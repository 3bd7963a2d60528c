package gangadmission

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/hypernodes"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Service returns gang-admission.
func Service() runner.Service {
	return runner.Service{
		Name:    events.Admission,
		NewCore: NewCore,
		NewShell: func(ctx context.Context, term runner.Term) (runner.Shell, error) {
			return shell{
				Term: term, notices: notices.NewPoster(ctx, term.Kube.CoreV1(), term.Actions),
				stuck: map[*cluster.Gang]types.UID{}, models: models{}, flagged: flagged{}, claims: &hypernodes.Claims{},
			}, nil
		},
	}
}

type shell struct {
	runner.Term
	notices *notices.Poster
	// stuck has the PodGroups that are said to be unschedulable.
	stuck   map[*cluster.Gang]types.UID
	models  models
	flagged flagged
	claims  *hypernodes.Claims
}

func (s shell) Sync(changes *cluster.Changes) {
	if changes.QueuePolicy {
		s.ensureBuiltInQueues()
	}
	for pod := range changes.Pods {
		s.syncPlainPod(pod)
		s.syncRecord(pod)
	}
	s.syncWorkloads(changes.Edits)
	for gang := range changes.Described {
		s.syncGroupStatus(gang)
	}
	for gang := range changes.Gangs {
		s.syncGroupStatus(gang)
		s.syncAutomaticGroup(gang)
		s.syncScaledToZero(gang)
		if gang.Group != nil && gang.Group.Owner != nil {
			s.syncSiblings(s.State.Fact(gang.Group.Owner.UID))
		}
	}
	s.syncQueues(changes)
	s.syncFaults(changes)
}
