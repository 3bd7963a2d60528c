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
	"github.com/muster-scheduler/muster/shared/cluster"
)

// shell stands in for the real ones: it wants the same writes, and makes the same checks against the live objects.
type shell struct {
	inSync  bool
	wanted  map[string]func()
	refused map[types.UID]events.Assignment
}

func (s *service) want(key string, write func()) { s.wanted[key] = write }

// act makes any one of the wanted writes. If its reply is lost, it is made again.
func (s *service) act() bool {
	if len(s.wanted) == 0 {
		return false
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
		for pod := range changes.Assigned {
			s.syncBind(pod)
		}
		for gang := range changes.Gangs {
			s.syncDeletions(gang)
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

func (s *service) syncBind(pod *cluster.Pod) {
	if s.refused[pod.UID] != pod.Assignment {
		delete(s.refused, pod.UID)
	}
	if pod.Stage == cluster.Waiting {
		delete(s.wanted, string(pod.UID))
	}
	if pod.Stage != cluster.Assigned {
		return
	}
	group, assignment := pod.Gang.Placement.Group, pod.Assignment
	s.want(string(pod.UID), func() {
		live := s.pod(assignment.Pod)
		switch {
		case live != nil && live.Spec.NodeName != "":
		case live == nil || live.DeletionTimestamp != nil || s.group(group) == nil ||
			s.refused[assignment.Pod] == assignment || (s.stormy && live.Labels[unbindable] != ""):
			s.refused[assignment.Pod] = assignment
			s.write(0, &events.Refusal{Group: group, Assignment: assignment, Error: "refused"})
		default:
			s.checkMayBeBound(live)
			s.binds++
			live = live.DeepCopy()
			live.Spec.NodeName, live.Status.Phase = assignment.Node, corev1.PodRunning
			s.put(live)
		}
	})
}

// syncDeletions covers both rollbacks and evictions.
func (s *service) syncDeletions(gang *cluster.Gang) {
	key, plan := "delete "+gang.Key.Name, gang.Placement
	delete(s.wanted, key)
	if plan == nil {
		return
	}
	var doomed, unbound []types.UID
	for _, victim := range plan.Victims {
		doomed = append(doomed, victim.Pods...)
	}
	victims := len(doomed)
	rollsBack := plan.BackingOff() && plan.Trouble.Rollback && gang.Group != nil && !gang.Started()
	for i := 0; rollsBack && i < len(plan.Members); i++ {
		if pod := gang.Pods[plan.Members[i].Pod]; pod != nil && pod.Stage == cluster.Bound {
			doomed = append(doomed, pod.UID)
		}
	}
	for _, pod := range gang.Pods {
		if rollsBack && pod.Node == "" {
			unbound = append(unbound, pod.UID)
		}
	}
	if len(doomed) == 0 {
		return
	}
	s.want(key, func() {
		if s.group(plan.Group) == nil || slices.ContainsFunc(unbound, func(uid types.UID) bool { return s.pod(uid) != nil && s.pod(uid).Spec.NodeName != "" }) {
			return
		}
		for i, uid := range doomed {
			live := s.pod(uid)
			switch {
			case live == nil || live.DeletionTimestamp != nil:
				continue
			case i < victims:
				s.checkMayBeEvicted(live, plan.Group.Name)
			default:
				s.checkMayBeRolledBack(live)
			}
			s.terminate(live)
		}
	})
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
