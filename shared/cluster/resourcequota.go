package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// resourceQuotas indexes the catalogue's, and knows which gangs they keep from getting their pods.
type resourceQuotas struct {
	// of has each namespace's, in order of name.
	of map[string][]*events.ResourceQuota
	// short has, by namespace, the gangs that lack pods which others than Muster make.
	short Index[string, *Gang]
	why   map[*Gang]*events.Reason
}

func newResourceQuotas() resourceQuotas {
	return resourceQuotas{of: map[string][]*events.ResourceQuota{}, short: Index[string, *Gang]{}, why: map[*Gang]*events.Reason{}}
}

// ResourceQuotas returns those of a namespace that limit pods, in order of name.
func (s *State) ResourceQuotas(namespace string) []*events.ResourceQuota {
	return s.quotas.of[namespace]
}

// Requoted returns the namespaces in which a ResourceQuota came, went or changed in more than its use.
func (c *Changes) Requoted() (namespaces Set[string]) {
	for _, edit := range c.Edits {
		if quota, is := edit.Either().(*events.ResourceQuota); is {
			old, _ := edit.Old.(*events.ResourceQuota)
			if old == nil || edit.New == nil || !slices.Equal(old.Hard, quota.Hard) || !events.Same(old.Scopes, quota.Scopes) {
				namespaces.Add(quota.Namespace)
			}
		}
	}
	return namespaces
}

func (s *State) setQuote(quote *events.Quote) {
	if job := s.Jobs[quote.Job.UID]; job != nil && job.Job != nil {
		s.job(job.UID).Quote = quote
	}
}

func (s *State) setRation(decision *events.Ration) {
	if job := s.Jobs[decision.Job.UID]; job != nil && job.Job != nil {
		if s.job(job.UID).Ration = decision; decision.Arrived.IsZero() {
			job.Ration = nil
		}
	}
}

// settleResourceQuotas ends a fold. It costs nothing in a cluster that has no quotas.
func (s *State) settleResourceQuotas() {
	var gangs Set[*Gang]
	rescan := s.changes.Priorities
	for _, edit := range s.changes.Edits {
		if quota, is := edit.Either().(*events.ResourceQuota); is {
			rescan = rescan || len(s.quotas.of[quota.Namespace]) == 0
			s.quotas.index(quota, edit.New != nil)
			gangs.AddAll(s.quotas.short[quota.Namespace])
		}
	}
	if len(s.quotas.of)+len(s.quotas.short)+len(s.quotas.why) == 0 {
		return
	}
	if rescan {
		gangs.AddAll(setOf(s.Gangs))
	}
	for job := range s.changes.Jobs {
		if job.Gang != nil {
			s.blameResourceQuota(job.Gang)
		}
	}
	for _, set := range [...]Set[*Gang]{gangs, s.changes.Gangs, s.changes.Described} {
		for gang := range set {
			s.blameResourceQuota(gang)
		}
	}
}

func (q resourceQuotas) index(quota *events.ResourceQuota, exists bool) {
	all := slices.DeleteFunc(slices.Clone(q.of[quota.Namespace]), func(other *events.ResourceQuota) bool { return other.Name == quota.Name })
	if exists {
		all = append(all, quota)
	}
	slices.SortFunc(all, func(a, b *events.ResourceQuota) int { return cmp.Compare(a.Name, b.Name) })
	if q.of[quota.Namespace] = all; len(all) == 0 {
		delete(q.of, quota.Namespace)
	}
}

// blameResourceQuota works out whether a quota is why the gang lacks pods. Any other reason for waiting comes first.
func (s *State) blameResourceQuota(gang *Gang) {
	var why *events.Reason
	namespace := gang.Key.Namespace
	s.quotas.short.Remove(namespace, gang)
	switch job := gang.Job; {
	case len(s.quotas.of[namespace]) == 0 || gang.Group == nil || (!gang.hasNoOtherWait() && !gang.lacksPods()):
	case job != nil && job.Run != nil:
		if job.Ration != nil && job.Ration.Why != nil && (gang.Wait == nil || !job.Ration.Why.Spare) {
			why = job.Ration.Why
		}
	case gang.lacksPods():
		s.quotas.short.Add(namespace, gang)
		why = s.overResourceQuota(gang, s.missingPods(gang), gang.unmade())
	case gang.promisesAreDue():
		s.quotas.short.Add(namespace, gang)
		why = s.overResourceQuota(gang, s.missingPromises(gang), nil)
	case gang.Tally[Waiting]+gang.Tally[Blocked] == 0 && s.AwaitsAnnounced(gang):
		s.quotas.short.Add(namespace, gang)
		why = s.overResourceQuota(gang, s.missingAnnounced(gang), nil)
	}
	if why.Equal(s.quotas.why[gang]) {
		return
	}
	if s.quotas.why[gang] = why; why == nil {
		delete(s.quotas.why, gang)
	}
	s.retell(gang)
}

// className finds the class of a pod of the gang by its value, which is all that the pod's fact has.
func (s *State) className(gang *Gang, value int32) string {
	var names Set[string]
	for class := range All[*events.PriorityClass](s) {
		if class.Value == value && (value != 0 || class.Default || class.Name == gang.Group.PriorityClass) {
			names.Add(class.Name)
		}
	}
	switch {
	case len(names) == 0:
		return ""
	case names.Has(gang.Group.PriorityClass):
		return gang.Group.PriorityClass
	}
	return slices.Min(slices.Collect(maps.Keys(names)))
}
