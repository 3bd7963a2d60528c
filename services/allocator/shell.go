package allocator

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Service returns the allocator.
func Service() runner.Service {
	return runner.Service{
		Name:    events.Allocator,
		NewCore: NewCore,
		NewShell: func(_ context.Context, term runner.Term) (runner.Shell, error) {
			return shell{term, standIns{}, &refusals{}}, nil
		},
	}
}

type shell struct {
	runner.Term
	standIns standIns
	refused  *refusals
}

func (s shell) Sync(changes *cluster.Changes) {
	s.refused.forget(changes)
	s.syncBinds(changes.Assigned)
	for gang := range changes.Gangs {
		s.syncRollback(gang)
	}
	for gang := range changes.Replanned {
		s.syncEvictions(gang)
	}
	s.syncStandIns(changes)
	for gang := range changes.Warned {
		s.postWarning(gang.Warning)
	}
	var pods cluster.Set[*cluster.Pod]
	pods.AddAll(changes.Pods)
	pods.AddAll(changes.Assigned)
	for gang := range changes.Retold {
		for _, pod := range gang.Pods {
			pods.Add(pod)
		}
	}
	for _, edit := range changes.Edits {
		if claim, is := edit.New.(*events.DeviceClaim); is {
			for _, uid := range claim.ReservedFor {
				pods.Add(s.State.Pods[uid])
			}
		}
	}
	for pod := range pods {
		if pod != nil && pod.Gang != nil {
			s.syncCondition(pod)
			s.syncDevices(pod)
		}
	}
}

// syncDevices frees the devices of a pod that has been given a reason to wait, so that they do not idle with it.
func (s shell) syncDevices(pod *cluster.Pod) {
	fact := pod.Pod
	reserved := func(ref events.ClaimRef) bool {
		claim := cluster.Get[*events.DeviceClaim](s.State, fact.Namespace, ref.Name)
		return claim != nil && slices.Contains(claim.ReservedFor, fact.UID)
	}
	if pod.Stage == cluster.Waiting && slices.ContainsFunc(fact.Devices, reserved) && s.State.Why(pod.Gang) != nil {
		s.Actions.Want(actions.Action{Key: bindKey(pod), Delay: reasonDelay, Run: func(ctx context.Context) error {
			return devices.Release(ctx, s.Kube, fact)
		}})
	}
}

func (s shell) postWarning(warning *events.Warning) {
	s.Actions.Want(actions.Action{Key: actions.Key{Verb: "warn", Object: warning.Group.UID}, Delay: time.Millisecond, Run: func(ctx context.Context) error {
		return s.Kube.Post(ctx, kube.Notice{
			Kind: scheduling.SchemeGroupVersion.WithKind("PodGroup"), Object: warning.Group,
			Type: corev1.EventTypeWarning, Reason: warning.Reason, Message: warning.Message,
		})
	}})
}
