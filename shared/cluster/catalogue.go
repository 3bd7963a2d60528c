package cluster

import (
	"iter"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// catalogue holds, by subject and name, the facts that need no totals: classes, claims, volumes, devices and the like.
type catalogue map[string]map[types.NamespacedName]events.Fact

// Edit is a change to the catalogue. Old is nil for a new object, and New for one that has gone.
type Edit struct{ Old, New events.Fact }

// Get returns a fact of the catalogue, or nil.
func Get[F events.Fact](s *State, namespace, name string) (fact F) {
	fact, _ = s.catalogue[fact.Subject()][types.NamespacedName{Namespace: namespace, Name: name}].(F)
	return fact
}

// All yields the catalogue's facts of one type, in no order.
func All[F events.Fact](s *State) iter.Seq[F] {
	return func(yield func(F) bool) {
		var none F
		for _, fact := range s.catalogue[none.Subject()] {
			if !yield(fact.(F)) {
				return
			}
		}
	}
}

// Either returns the edit's newest fact, to tell its type by.
func (e Edit) Either() events.Fact {
	if e.New != nil {
		return e.New
	}
	return e.Old
}

func (s *State) file(fact events.Fact) {
	subject, key := fact.Subject(), fact.Identity().Key()
	if s.catalogue[subject] == nil {
		s.catalogue[subject] = map[types.NamespacedName]events.Fact{}
	}
	old := s.catalogue[subject][key]
	if old != nil && old.Identity().UID != fact.Identity().UID {
		delete(s.facts, old.Identity().UID)
	}
	s.catalogue[subject][key] = fact
	s.edited(Edit{old, fact})
}

func (s *State) unfile(fact events.Fact) {
	delete(s.catalogue[fact.Subject()], fact.Identity().Key())
	s.edited(Edit{Old: fact})
}

func (s *State) edited(edit Edit) {
	s.changes.Edits = append(s.changes.Edits, edit)
	switch edit.Either().(type) {
	case *events.PodGroupAPI:
		s.retellOrphans()
	case *events.JobSet:
		s.linkJobSet(edit)
	case *events.Workload:
		s.linkReplicaSet(edit)
	case *events.PriorityClass:
		s.changes.Priorities = true
	case *events.ResourceQuota:
		s.changes.Priorities = s.changes.Priorities || changesClassScope(edit)
	}
}
