// Package shell carries out the allocator's decisions: it binds, evicts and rolls back pods, and tells those that wait why they do.
package shell

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/demand"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Observe returns the fact that the watcher would report of a live object.
type Observe func(metav1.Object) events.Fact

// New returns the shell for one term of leadership.
func New(ctx context.Context, term runner.Term, project Project, observe Observe) runner.Shell {
	c := &client{kube: term.Kube, report: term.Report, observe: observe, notices: notices.NewPoster(ctx, term.Kube.CoreV1(), term.Actions)}
	c.refused.byAssignment = map[events.Assignment]*events.Refusal{}
	return shell{
		state: term.State, actions: term.Actions, client: c, standIns: standIns{}, evicting: map[types.NamespacedName][]events.Object{},
		demand: demand.New(term.State), alarm: newAlarm(ctx, term), unrest: &unrest{}, avoided: avoided{},
		previews: newPreviews(term.State, term.Actions, dryRunner{term.Kube, project}.admit, term.Report, c.notices),
	}
}

// shell reads the state and queues actions.
type shell struct {
	state    *cluster.State
	actions  *actions.Queue
	client   *client
	standIns standIns
	previews *previews
	demand   *demand.Board
	alarm    alarm
	unrest   *unrest
	avoided  avoided
	// evicting has the pods that are being evicted for each preemptor.
	evicting map[types.NamespacedName][]events.Object
}

// client is what actions share. They run concurrently with the fold, so it leaves out the state.
type client struct {
	kube    *kube.Clients
	report  func(context.Context, ...events.Event) error
	observe Observe
	notices *notices.Poster
	refused refusals
	repeats repeats
}

func (s shell) Sync(changes *cluster.Changes) {
	s.client.refused.forget(s.state)
	s.syncBinds(changes.Assigned)
	for gang := range changes.Gangs {
		s.syncRollback(gang)
	}
	s.unrest.observe(changes, time.Now())
	for gang := range changes.Replanned {
		s.syncEvictions(gang)
	}
	s.previews.sync(changes)
	retold := s.demand.Observe(changes)
	retold.AddAll(changes.Retold)
	s.alarm.set(s.demand.Due(), s.state.Now)
	s.syncStandIns(changes.Pods, retold)
	for gang := range changes.Warned {
		s.syncWarning(gang)
	}
	for node := range changes.Suspected {
		s.syncAvoidance(node)
	}
	var pods cluster.Set[*cluster.Pod]
	pods.AddAll(changes.Pods)
	pods.AddAll(changes.Assigned)
	for gang := range retold {
		for _, pod := range gang.Pods {
			pods.Add(pod)
		}
	}
	for _, edit := range changes.Edits {
		if claim, is := edit.New.(*events.DeviceClaim); is {
			for _, uid := range claim.ReservedFor {
				pods.Add(s.state.Pods[uid])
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

func (s shell) syncWarning(gang *cluster.Gang) {
	for _, cause := range events.WarningReasons {
		if warning := gang.Warning; warning != nil && warning.Reason == cause {
			s.client.notices.Post(notices.Warning(notices.PodGroup, warning.Group, cause, warning.Message))
		} else if gang.Group != nil {
			s.client.notices.Withdraw(gang.Group.UID, cause)
		}
	}
}

// syncDevices frees the devices of a pod that has been given a reason to wait, so that others can use them meanwhile.
func (s shell) syncDevices(pod *cluster.Pod) {
	fact := pod.Pod
	reserved := func(ref events.ClaimRef) bool {
		claim := cluster.Get[*events.DeviceClaim](s.state, fact.Namespace, ref.Name)
		return claim != nil && slices.Contains(claim.ReservedFor, fact.UID)
	}
	if pod.Stage == cluster.Waiting && slices.ContainsFunc(fact.Devices, reserved) && s.state.Why(pod.Gang) != nil {
		s.actions.Want(actions.Action{Key: bindKey(pod.UID), Namespace: pod.Namespace, Delay: reasonDelay, Run: func(ctx context.Context) error {
			return devices.Unreserve(ctx, s.client.kube, fact)
		}})
	}
}
