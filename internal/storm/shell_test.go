package storm

import (
	"fmt"
	"maps"
	"slices"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// shell stands in for the real ones: it wants the same writes, and makes the same checks against the live objects.
// The allocator's come from package writes, as the real shell's do.
type shell struct {
	inSync  bool
	wanted  map[string]func()
	refused map[types.UID]events.Assignment
}

func (s *service) want(key string, write func()) { s.wanted[key] = write }

// act makes any one of the wanted writes. If its reply is lost, it is made again.
func (s *service) act() bool {
	if len(s.wanted) == 0 {
		return s.giveUpPod()
	}
	key := pick(s.world, slices.Sorted(maps.Keys(s.wanted)))
	if s.wanted[key](); !s.chance(100) {
		delete(s.wanted, key)
	}
	return true
}

func (s *service) sync(changes *cluster.Changes) {
	switch s.name {
	case events.Admission:
		for gang := range changes.Gangs {
			s.syncPhase(gang.Phase)
		}
	case events.Allocator:
		s.syncBinds(changes.Assigned)
		for gang := range changes.Gangs {
			s.syncRollback(gang)
		}
		for gang := range changes.Replanned {
			s.syncEviction(gang)
		}
	case events.Gate:
		for job := range changes.Gates {
			s.syncRelease(job)
		}
	default:
		for job := range changes.Jobs {
			s.syncStaff(job)
		}
	}
}

func (w *world) group(object events.Object) *scheduling.PodGroup {
	if live := get[*scheduling.PodGroup](w.api, object.Name); live != nil && live.UID == object.UID {
		return live
	}
	return nil
}

func (s *service) syncPhase(phase *events.Phase) {
	if phase == nil {
		return
	}
	s.want(string(phase.Group.UID), func() {
		if live := s.group(phase.Group); live != nil && live.Status.Phase != phase.Phase {
			live = live.DeepCopy()
			live.Status.Phase = phase.Phase
			s.put(live)
		}
	})
}

// holds checks a precondition against the pretend API server.
func (w *world) holds(p writes.Precondition) bool {
	group := w.group(p.Group)
	return group != nil && int(group.Spec.MinMember) <= p.MaxMinMember &&
		!slices.ContainsFunc(p.Unbound, func(pod events.Object) bool { return w.pod(pod.UID) != nil && w.pod(pod.UID).Spec.NodeName != "" })
}

func (s *service) syncBinds(assigned cluster.Set[*cluster.Pod]) {
	for pod := range assigned {
		if s.refused[pod.UID] != pod.Assignment {
			delete(s.refused, pod.UID)
		}
	}
	binds, calledOff := writes.Binds(maps.Keys(assigned))
	for _, pod := range calledOff {
		delete(s.wanted, string(pod))
	}
	var begun cluster.Set[events.Object]
	for _, bind := range binds {
		s.want(string(bind.Pod.UID), func() {
			if bind.Begun || s.holds(bind.Precondition) {
				begun.Add(bind.Group)
				if j := s.workloadNamed(bind.Group.Name); j != nil {
					j.begun = true
				}
			}
			s.bind(bind.Group, bind.Assignment, bind.Charge, begun.Has(bind.Group))
		})
	}
}

func (s *service) bind(group events.Object, assignment events.Assignment, charge events.Charge, confirmed bool) {
	switch live := s.pod(assignment.Pod); {
	case live != nil && live.Spec.NodeName != "":
	case live == nil || live.DeletionTimestamp != nil || !confirmed ||
		s.refused[assignment.Pod] == assignment || (s.stormy && live.Labels[unbindable] != ""):
		s.refused[assignment.Pod] = assignment
		if j := s.workloadNamed(group.Name); j != nil {
			j.evictedFor = nil
		}
		s.write(0, &events.Refusal{Group: group, Assignment: assignment, Error: "refused"})
	default:
		s.checkMayBeBound(live)
		s.binds++
		live = live.DeepCopy()
		live.Spec.NodeName, live.Status.Phase = assignment.Node, corev1.PodRunning
		metav1.SetMetaDataAnnotation(&live.ObjectMeta, events.ChargeAnnotation, charge.Annotations()[events.ChargeAnnotation])
		s.put(live)
		s.noteStart(live)
	}
}

func (s *service) syncRollback(gang *cluster.Gang) {
	key, rollback := "roll back "+gang.Key.Name, writes.RollbackOf(gang)
	if delete(s.wanted, key); len(rollback.Pods) > 0 {
		s.want(key, func() {
			if s.holds(rollback.Precondition) {
				s.terminateAll(rollback.Pods, s.checkMayBeRolledBack)
			}
		})
	}
}

func (s *service) syncEviction(gang *cluster.Gang) {
	key, eviction := "evict for "+gang.Key.Name, writes.EvictionFor(s.state, gang)
	if delete(s.wanted, key); len(eviction.Pods) > 0 {
		s.want(key, func() {
			pods := eviction.Pods
			if !s.holds(eviction.Precondition) || !s.faultsStand(eviction) {
				s.write(0, &events.Refusal{Group: eviction.Group, Assignment: events.Assignment{Pod: pods[0].UID}, Error: "refused"})
				pods = eviction.Regardless
			}
			s.terminateAll(pods, func(live *corev1.Pod) {
				s.checkMayBeEvicted(live, eviction)
				if _, replaced := eviction.Replacements[live.UID]; replaced {
					s.workloadOf(live).disturbed = true
				} else {
					s.noteEviction(live, eviction.Group.Name)
				}
			})
			for _, pod := range pods {
				if live := s.pod(pod.UID); live != nil && eviction.Replacements[pod.UID].AtOnce {
					s.remove(live)
				}
			}
		})
	}
}

func (w *world) terminateAll(pods []events.Object, check func(*corev1.Pod)) {
	for _, pod := range pods {
		if live := w.pod(pod.UID); live != nil && live.DeletionTimestamp == nil {
			check(live)
			w.terminate(live)
		}
	}
}

func (w *world) terminate(pod *corev1.Pod) {
	pod = pod.DeepCopy()
	pod.DeletionTimestamp = new(metav1.NewTime(w.now))
	w.put(pod)
}

// syncRelease leaves out the real shell's last look at the workers, so that the core alone has to keep the promise.
func (s *service) syncRelease(job *cluster.Job) {
	delete(s.wanted, string(job.UID))
	if release := job.Release; job.MPI != nil && release != nil && release.Why == nil {
		s.want(string(job.UID), func() {
			if live := get[*batchv1.Job](s.api, release.Launcher.Name); live != nil && *live.Spec.Suspend {
				s.checkMayBeReleased(get[*mpi.MPIJob](s.api, live.OwnerReferences[0].Name))
				live = live.DeepCopy()
				live.Spec.Suspend = new(false)
				s.put(live)
			}
		})
	}
}

func (s *service) syncStaff(job *cluster.Job) {
	delete(s.wanted, string(job.UID))
	run := job.Run
	if job.Job == nil || run == nil || len(run.History) == 0 || !run.Active() {
		return
	}
	s.want(string(job.UID), func() {
		j := s.workloadNamed(run.Job.Name)
		if j == nil {
			return
		}
		s.ensureGroup(j)
		for _, staff := range run.Staff {
			for _, span := range staff.Vacant {
				for i := span.From; i < span.To && !staff.Held; i++ {
					s.ensurePod(j, fmt.Sprint(run.Job.Name, "-", staff.Task, "-", i), staff.Task)
				}
			}
		}
	})
}
