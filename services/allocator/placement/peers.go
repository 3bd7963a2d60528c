package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// peerTerms are a shape's PeerRules, parsed. Each list is parallel to the one there.
type peerTerms struct{ affinity, antiAffinity, preferred, spread []*term }

func (a *attempt) parsePeers(rules events.PeerRules) (parsed peerTerms) {
	for _, given := range rules.Affinity {
		parsed.affinity = append(parsed.affinity, a.term(given))
	}
	for _, given := range rules.AntiAffinity {
		parsed.antiAffinity = append(parsed.antiAffinity, a.term(given))
	}
	for _, given := range rules.Preferred {
		parsed.preferred = append(parsed.preferred, a.term(given.PodAffinityTerm))
	}
	for _, given := range rules.Spread {
		if parseSelector(given.LabelSelector).Empty() {
			given.LabelSelector = nil // Kubernetes counts no pod for such a constraint
		}
		parsed.spread = append(parsed.spread, a.term(corev1.PodAffinityTerm{LabelSelector: given.LabelSelector, TopologyKey: given.TopologyKey}))
	}
	return parsed
}

// term returns the same pointer for terms that mean the same.
func (a *attempt) term(given corev1.PodAffinityTerm) *term {
	id := termID(given, a.Namespace)
	if i := slices.IndexFunc(a.terms, func(t *term) bool { return t.id == id }); i >= 0 {
		return a.terms[i]
	}
	parsed := a.fleet.Census.parseTerm(given, a.Namespace)
	a.terms = append(a.terms, parsed)
	return parsed
}

func (a *attempt) addPeerRules() {
	a.addPorts()
	for _, e := range a.antiAffinityGroups() {
		a.addAntiAffinity(e)
	}
	a.addExistingAntiAffinity()
	if len(a.terms) > 0 {
		a.forEachGroup(func(x, y *batch) bool { return slices.Equal(x.peers.affinity, y.peers.affinity) }, a.addAffinity)
		a.forEachGroup(func(x, y *batch) bool { return x.filter == y.filter && sameSpread(x, y) }, a.addSpread)
	}
	a.addPreferences()
}

func sameSpread(x, y *batch) bool {
	return x.shape == y.shape || events.Same(x.Needs.Peers.Spread, y.Needs.Peers.Spread)
}

// forEachGroup calls add with each set of batches that are alike.
func (a *attempt) forEachGroup(alike func(x, y *batch) bool, add func([]*batch)) {
	for rest := slices.Clone(a.batches); len(rest) > 0; {
		first := rest[0]
		add(where(rest, func(b *batch) bool { return alike(first, b) }))
		rest = slices.DeleteFunc(rest, func(b *batch) bool { return alike(first, b) })
	}
}

func where(batches []*batch, keep func(*batch) bool) []*batch {
	return slices.DeleteFunc(slices.Clone(batches), func(b *batch) bool { return !keep(b) })
}

// among returns a function that reports whether a batch is one of these.
func among(batches []*batch) func(*batch) bool {
	var set cluster.Set[*batch]
	set.Add(batches...)
	return set.Has
}

func subset(some, all []*batch) bool { return len(where(some, among(all))) == len(some) }

// countedPods says which occupants a rule counts. Each value takes in those before it.
type countedPods int

const (
	skipTerminating countedPods = iota
	countTerminating
	countNominated
)

func (c countedPods) includes(o *Occupant) bool {
	return (!o.Leaving || c >= countTerminating) && (!o.Nominated || c >= countNominated)
}

// count calls add for each pod that matches all the terms: now for occupants, and later for the gang's
// members as they are placed or removed. It returns the batches that match.
func (a *attempt) count(add func(*node, int), counted countedPods, terms ...*term) []*batch {
	a.countOccupants(add, counted, terms...)
	matching := where(a.batches, func(b *batch) bool { return matchesAll(terms, a.Namespace, b.Labels) })
	for _, b := range matching {
		b.effects = append(b.effects, add)
	}
	return matching
}

func (a *attempt) countOccupants(add func(*node, int), counted countedPods, terms ...*term) {
	for o := range a.fleet.Census.matching(terms[0]) {
		if n := a.fleet.nodes[o.Node]; n != nil && counted.includes(o) && matchesAll(terms[1:], o.Namespace, o.Labels) {
			add(n, 1)
		}
	}
}

func matchesAll(terms []*term, namespace string, labels map[string]string) bool {
	return !slices.ContainsFunc(terms, func(t *term) bool { return !t.matches(namespace, labels) })
}

func (a *attempt) addPorts() {
	var ports []events.HostPort
	for _, b := range a.batches {
		for _, port := range b.Needs.Peers.Ports {
			if !slices.Contains(ports, port) {
				ports = append(ports, port)
			}
		}
	}
	for _, port := range ports {
		taken := a.newTally(a.fleet.partitionBy(eachNode))
		for o := range a.fleet.Census.byPort[port.Port] {
			if n := a.fleet.nodes[o.Node]; n != nil && slices.ContainsFunc(o.Needs.Peers.Ports, port.Clashes) {
				taken.add(n, 1)
			}
		}
		users := where(a.batches, func(b *batch) bool { return slices.Contains(b.Needs.Peers.Ports, port) })
		for _, b := range users {
			b.monotonic = append(b.monotonic, conflictCheck(taken, true, events.Obstacle{Constraint: events.PortTaken}))
		}
		for _, b := range where(a.batches, func(b *batch) bool { return slices.ContainsFunc(b.Needs.Peers.Ports, port.Clashes) }) {
			b.effects = append(b.effects, taken.add)
		}
		a.limits = append(a.limits, groupLimit{users, taken.partition, onePerDomain})
	}
}

// addAffinity follows Kubernetes: a pod counts only if it matches all the terms.
func (a *attempt) addAffinity(owners []*batch) {
	terms := owners[0].peers.affinity
	if len(terms) == 0 {
		return
	}
	rule := &affinityRule{batches: owners}
	var matching []*batch
	for _, t := range terms {
		matched := a.newTally(a.fleet.partitionBy(t.key))
		rule.tallies = append(rule.tallies, matched)
		matching = a.count(matched.add, countTerminating, terms...)
		for _, b := range owners {
			b.monotonic = append(b.monotonic, domainCheck(matched.partition, events.Obstacle{Constraint: events.Unlabelled, Name: t.key}))
		}
	}
	selfContained := subset(matching, owners) // no other batch can make a further domain feasible for the owners
	for _, b := range owners {
		counts := slices.Contains(matching, b)
		c := rule.check(counts, events.Obstacle{Constraint: events.Affinity, Name: terms[0].key})
		if len(matching) == 0 || (selfContained && counts) {
			b.monotonic = append(b.monotonic, c)
		} else {
			b.orderDependent = append(b.orderDependent, c)
		}
	}
	if selfContained && len(matching) > 0 {
		a.colocate(rule)
	}
}

func (a *attempt) addSpread(owners []*batch) {
	first := owners[0]
	var required []*partition
	for _, given := range first.Needs.Peers.Spread {
		if given.WhenUnsatisfiable == corev1.DoNotSchedule {
			required = append(required, a.fleet.partitionBy(given.TopologyKey))
		}
	}
	for i, given := range first.Needs.Peers.Spread {
		if given.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		rule := a.newSkew(given, first.filter, required)
		matching := a.count(rule.add, skipTerminating, first.peers.spread[i])
		for _, b := range owners {
			b.monotonic = append(b.monotonic, domainCheck(rule.partition, events.Obstacle{Constraint: events.Unlabelled, Name: given.TopologyKey}))
			c := rule.check(slices.Contains(matching, b), events.Obstacle{Constraint: events.Skew, Name: given.TopologyKey})
			if len(matching) == 0 {
				b.monotonic = append(b.monotonic, c)
			} else {
				b.orderDependent = append(b.orderDependent, c)
			}
		}
		if subset(matching, owners) {
			a.limits = append(a.limits, groupLimit{matching, rule.partition, rule.most})
		}
	}
}

// newSkew prepares a spread constraint. As in kube-scheduler, a node counts only if it has the topology keys
// of all the pod's required constraints, and passes nodeAffinityPolicy and nodeTaintsPolicy.
func (a *attempt) newSkew(given corev1.TopologySpreadConstraint, f *filter, required []*partition) *skew {
	s := &skew{tally: a.newTally(a.fleet.partitionBy(given.TopologyKey)), maxSkew: int(given.MaxSkew), domainsWith: []int{0}}
	s.counted, s.eligible = make([]bool, len(a.fleet.slots)), make([]bool, len(s.domains))
	anySelector := given.NodeAffinityPolicy != nil && *given.NodeAffinityPolicy == corev1.NodeInclusionPolicyIgnore
	anyTaints := given.NodeTaintsPolicy == nil || *given.NodeTaintsPolicy == corev1.NodeInclusionPolicyIgnore
	for slot, v := range f.verdicts {
		counted := (anySelector || v.Selected) && (anyTaints || v.Tolerated)
		for _, p := range required {
			counted = counted && p.of[slot] != none
		}
		s.counted[slot] = counted
		if counted && !s.eligible[s.of[slot]] {
			s.eligible[s.of[slot]] = true
			s.domainsWith[0]++
		}
	}
	s.tooFewDomains = given.MinDomains != nil && s.domainsWith[0] < int(*given.MinDomains)
	a.skews = append(a.skews, s)
	return s
}

// concerns returns a function that reports whether an occupant can affect the gang's checks or claims.
func (a *attempt) concerns() func(*Occupant) bool {
	terms := a.terms
	return func(o *Occupant) bool {
		return restrictsOthers(o) || slices.ContainsFunc(terms, func(t *term) bool { return t.matches(o.Namespace, o.Labels) })
	}
}
