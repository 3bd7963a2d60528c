package snapshot

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// LimitProtection must follow the Assume of members that are to be bound. If their gang runs on a lent guarantee, they get no more
// protection from its owner than the earlier members have. Or else one small pod would keep the whole gang from being taken back.
func (s *Snapshot) LimitProtection(a *Assumption) {
	protected := func(m Member) bool { return m.Pod != nil && m.Pod.Protection() != events.Protection{} }
	if len(a.gang.Used) == 0 || !slices.ContainsFunc(a.Members, protected) {
		return
	}
	exceeded := slices.DeleteFunc(s.limits.Of(a.gang), func(c quota.Ceiling) bool { return !c.IsGuarantee() || c.Over == 0 })
	if len(exceeded) == 0 {
		return
	}
	var most events.Protection
	borrows := false
	for _, pod := range a.gang.Pods {
		if pod.Node == "" && pod.Location() == "" {
			continue
		}
		had := pod.ProtectionFromGuarantees()
		most = events.Protection{Protected: most.Protected || had.Protected, Cooldown: max(most.Cooldown, had.Cooldown)}
		borrows = borrows || slices.ContainsFunc(exceeded, func(c quota.Ceiling) bool { return pod.Needs.Requests.Get(c.Resource) > 0 && s.Counts(c, pod) })
	}
	if borrows {
		a.mostProtection = &most
	}
}

// ProtectionOf returns what a member is to be placed with.
func (a Assumption) ProtectionOf(pod *cluster.Pod) events.Protection {
	if a.mostProtection == nil {
		return pod.Protection()
	}
	return pod.Protection().Within(*a.mostProtection)
}
