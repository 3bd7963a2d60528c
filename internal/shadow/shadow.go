// Package shadow runs Muster's cores beside another scheduler, and reports where they would have decided otherwise.
//
// It has the watcher and the cores, and no shell, lease or log: there is nothing in it that could write.
package shadow

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// Shadow is the cores and their state. Like them it has no clock.
type Shadow struct {
	// Summary counts what has been compared so far.
	Summary Summary

	settings events.Settings
	patience time.Duration
	report   func(Difference)
	now      time.Time
	state    *cluster.State
	cores    []driver

	records map[*cluster.Gang]*record
	// overdue rings for a gang when the other scheduler has had its time to follow Muster's decision.
	overdue core.Alarms[*cluster.Gang]
}

type driver struct {
	*core.Driver
	service events.Service
}

// New returns a shadow that gives the other scheduler so much time to do the same, before it reports a difference.
func New(cores map[events.Service]core.New, settings events.Settings, patience time.Duration, report func(Difference)) *Shadow {
	s := &Shadow{
		settings: settings, patience: patience, report: report,
		state: cluster.New(), records: map[*cluster.Gang]*record{}, Summary: Summary{Differences: map[Kind]int{}},
	}
	for _, service := range slices.Sorted(maps.Keys(cores)) {
		s.cores = append(s.cores, driver{core.NewDriver(&events.Lead{Service: service, Settings: settings}, cores[service], s.state), service})
	}
	return s
}

// Observe takes the watcher's events, or none if only time has passed.
func (s *Shadow) Observe(now time.Time, all []events.Event) {
	s.now = now.UTC()
	// The cores get their say on all else first, since the other scheduler knew of it when it bound.
	var binds, rest []events.Event
	for _, event := range all {
		if s.gangBoundBy(event) != nil {
			binds = append(binds, event)
		} else {
			rest = append(rest, event)
		}
	}
	s.foldFacts(rest)
	for _, event := range binds {
		if gang := s.gangBoundBy(event); gang != nil {
			s.noteBind(gang)
		}
	}
	s.foldFacts(binds)
	for _, gang := range cluster.Sorted(s.overdue.Ring(s.now)) {
		s.reportOverdue(gang)
	}
}

// Deadline is when Observe must be called even if nothing happens, or zero.
func (s *Shadow) Deadline() time.Time {
	next := s.overdue.Next()
	for _, c := range s.cores {
		next = core.Earlier(next, c.Deadline())
	}
	return next
}

// gangBoundBy returns the known gang of which an event is the first to show a member bound, or nil.
func (s *Shadow) gangBoundBy(event events.Event) *cluster.Gang {
	if fact, isPod := event.(*events.Pod); isPod && fact.Node != "" {
		if pod := s.state.Pods[fact.UID]; pod == nil || pod.Node == "" {
			return s.state.Gangs[types.NamespacedName{Namespace: fact.Namespace, Name: fact.Group}]
		}
	}
	return nil
}

// foldFacts adds the groups that only Muster would have made.
func (s *Shadow) foldFacts(all []events.Event) {
	var imagined []events.Event
	for _, gang := range cluster.Sorted(s.fold(all...)) {
		if event := s.imagineGroup(gang); event != nil {
			imagined = append(imagined, event)
		}
	}
	if len(imagined) > 0 {
		s.fold(imagined...)
	}
}

// fold applies events, and then the decisions that they lead to, until the cores rest.
func (s *Shadow) fold(all ...events.Event) (touched cluster.Set[*cluster.Gang]) {
	for unread := []events.Message{{Events: all}}; len(unread) > 0; unread = unread[1:] {
		message := unread[0]
		message.Sequence, message.Time = s.state.Sequence+1, s.now
		changes := s.state.Fold(message)
		touched.AddAll(changes.Gangs)
		touched.AddAll(changes.Described)
		for _, c := range s.cores {
			if decisions := c.Step(message, changes); len(decisions) > 0 {
				unread = append(unread, events.Message{Header: events.Header{Saw: message.Sequence}, Service: c.service, Events: decisions})
			}
		}
	}
	for _, gang := range cluster.Sorted(touched) {
		s.follow(gang)
	}
	return touched
}
