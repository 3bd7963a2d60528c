package cluster

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// An object in quarantine keeps its fact, and the cores see a state that they all know how to leave alone:
// a gang whose PodGroup is missing, or a job that cannot be run. Its bound pods keep their room, and their charge.

// CanQuarantine reports whether a fact is of a kind that the cores can do without.
func CanQuarantine(fact events.Fact) bool {
	switch fact.(type) {
	case *events.PodGroup, *events.Job, *events.MPIJob:
		return true
	}
	return false
}

// QuarantineEnds is when the first of the quarantines is over, or zero.
func (s *State) QuarantineEnds() (first time.Time) {
	for _, q := range s.Quarantines {
		if first.IsZero() || q.Until.Before(first) {
			first = q.Until
		}
	}
	return first
}

func (s *State) quarantine(q *events.Quarantine) {
	if fact := s.facts[q.Object.UID]; CanQuarantine(fact) {
		s.Quarantines[q.Object.UID] = q
		s.hide(fact, q)
	}
}

// hide stands in for set.
func (s *State) hide(fact events.Fact, q *events.Quarantine) {
	switch fact := fact.(type) {
	case *events.PodGroup:
		s.setGroup(s.gang(fact.Namespace, fact.Name), nil)
	case *events.Job:
		s.hideJob(fact.UID, fact, q)
	case *events.MPIJob:
		s.setMPIJob(fact.UID, nil)
		s.hideJob(fact.UID, fact.Job, q)
	}
}

func (s *State) hideJob(uid types.UID, job *events.Job, q *events.Quarantine) {
	if job != nil {
		job = &events.Job{
			Object: job.Object, Kind: job.Kind, Generation: job.Generation, Created: job.Created, Fault: q.Why(),
			VolcanoStatus: job.VolcanoStatus, KubeflowStatus: job.KubeflowStatus,
		}
	}
	s.setJob(uid, job)
}

// endQuarantines begins a fold.
func (s *State) endQuarantines() {
	for uid, q := range s.Quarantines {
		if !s.Now.Before(q.Until) {
			delete(s.Quarantines, uid)
			s.set(s.facts[uid])
		}
	}
}

// QuarantineOf returns that of the gang's PodGroup, or nil.
func (s *State) QuarantineOf(g *Gang) *events.Quarantine {
	for uid, q := range s.Quarantines {
		if group, is := s.facts[uid].(*events.PodGroup); is && group.Key() == g.Key {
			return q
		}
	}
	return nil
}
