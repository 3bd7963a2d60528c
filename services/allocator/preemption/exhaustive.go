package preemption

import (
	"iter"
	"maps"
	"slices"

	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// maxCandidates is the most pods among which every set of victims is tried, and maxScanned the most that they are picked from.
	maxCandidates, maxScanned = 128, 10_000
	// findLooks bounds that search while there is no plan, and improveLooks any work on a better one.
	findLooks, improveLooks = 300_000, 30_000
	// moveLooks is what it costs to take a unit and weigh the plan.
	moveLooks = 20
)

// optionSet has a bit for each option, of which a pod has at most two.
type optionSet [2 * maxCandidates / 64]uint64

func (s optionSet) with(i int) optionSet { s[i/64] |= 1 << (i % 64); return s }
func (s optionSet) has(i int) bool       { return s[i/64]&(1<<(i%64)) != 0 }

// exhaustive tries every set of victims, the smaller sets first. It takes them in every
// order too, since a queue may lose a large gang after a small one where it may not before.
type exhaustive struct {
	*search
	// givesUp lets the victims of the gang's own queue count towards its share.
	givesUp bool
	// start is the work done before it began.
	start int
	// mightGo is false for a pod that no plan could evict.
	mightGo func(*cluster.Pod) bool

	options []victims.Option
	// twin is the last earlier option that is like each, or -1. Like options are taken in their order.
	twin []int
	// seen has the sets of this round, and failed those of any round that do not let the gang in.
	seen, failed cluster.Set[optionSet]
	// deeper is set if a round has left out larger sets.
	deeper bool
}

// exhaust looks for a plan that the markets have missed, or a better one, where there are few enough pods to choose from.
func (s *search) exhaust(givesUp bool) {
	before := s.looks
	x := &exhaustive{search: s, givesUp: givesUp, start: s.spent(), mightGo: s.picker.Candidates(givesUp)}
	s.picker.Style = victims.Cheapest
	domains := s.domains
	if domains == nil {
		domains = []*placement.Domain{nil}
	}
	covered := 0
	for _, domain := range domains {
		if x.ranOut() {
			break
		}
		s.problem.Domain = domain
		pods := x.podsInTheWay(domain)
		if x.among(pods); domain == nil {
			covered = len(pods)
		}
	}
	s.problem.Domain = nil
	// Pods elsewhere may hold quota, or matter to a rule about other pods.
	if s.best == nil && (givesUp || s.concerns != nil || len(s.problem.Quota)+len(s.problem.Caps) > 0) {
		if pods := x.few(maps.Values(s.state.Pods)); len(pods) > covered {
			x.among(pods)
		}
	}
	s.extra += s.looks - before
}

// podsInTheWay returns the candidates on the nodes that suit any member, or nil if they are too many.
func (x *exhaustive) podsInTheWay(domain *placement.Domain) []*cluster.Pod {
	return x.few(func(yield func(*cluster.Pod) bool) {
		var seen cluster.Set[string]
		for _, probe := range x.probes {
			for node := range x.nodesFor(&buyer{probe: probe}, domain) {
				if !seen.Has(node) && slices.ContainsFunc(x.snapshot.PodsOn(node), func(pod *cluster.Pod) bool { return !yield(pod) }) {
					return
				}
				seen.Add(node)
			}
		}
	})
}

// few returns the pods that might go, or nil if they are too many. Neither that nor the looks depend on the pods' order.
func (x *exhaustive) few(all iter.Seq[*cluster.Pod]) (pods []*cluster.Pod) {
	scanned := 0
	for pod := range all {
		if x.mightGo(pod) {
			pods = append(pods, pod)
		}
		if scanned++; len(pods) > maxCandidates || scanned > maxScanned {
			x.looks += maxCandidates
			return nil
		}
	}
	x.looks += max(scanned, maxCandidates)
	return pods
}

func (x *exhaustive) ranOut() bool {
	return x.spent()-x.start > findLooks || (x.best != nil && x.spent()-max(x.start, x.best.foundAt) > improveLooks)
}

func (x *exhaustive) among(pods []*cluster.Pod) {
	if x.options = x.optionsAmong(pods); len(x.options) == 0 || !x.mightDo() {
		return
	}
	x.twin, x.failed = make([]int, len(x.options)), nil
	for i, option := range x.options {
		for x.twin[i] = i - 1; x.twin[i] >= 0 && !option.IsLike(x.options[x.twin[i]]); {
			x.twin[i]--
		}
	}
	x.deeper = true
	for most := 1; x.deeper && !x.ranOut(); most *= 2 {
		x.seen, x.deeper = nil, false
		x.extend(optionSet{}, most)
	}
}

// optionsAmong includes, if the gang gives up its own, the victims that it then has grounds against. If that changes nothing, it returns none.
func (x *exhaustive) optionsAmong(pods []*cluster.Pod) []victims.Option {
	x.picker.ForgetRefusals()
	options := x.picker.Options(pods)
	if !x.givesUp {
		return options
	}
	own := podsOf(slices.DeleteFunc(options, victims.Option.Reclaims))
	x.remove(own)
	if options = nil; x.picker.Weigh() {
		options = x.picker.Options(pods)
	}
	x.restore(own)
	x.picker.Weigh()
	if !slices.ContainsFunc(options, victims.Option.Reclaims) {
		return nil
	}
	return options
}

func podsOf(options []victims.Option) (pods []*cluster.Pod) {
	for _, option := range options {
		pods = append(pods, option.Unit()...)
	}
	return pods
}

// mightDo is false if the gang would not fit even with every option taken. A gang may need some of them to stay, for its affinity or its spread.
func (x *exhaustive) mightDo() bool {
	pods := podsOf(x.options)
	x.remove(pods)
	defer x.restore(pods)
	if !x.mightFit() {
		return false
	}
	failure := x.try()
	return failure == nil || failure.RanOut || slices.ContainsFunc(x.problem.Members, func(m placement.Member) bool {
		return len(m.Needs.Peers.Affinity)+len(m.Needs.Peers.Spread) > 0
	})
}

// extend adds up to so many more options to those that are taken. The gang's own queue gives up its victims before any is reclaimed.
func (x *exhaustive) extend(taken optionSet, more int) {
	reclaims := slices.ContainsFunc(x.picker.Taken(), (*victims.Unit).Reclaims)
	for i, option := range x.options {
		next, own := taken.with(i), x.givesUp && !option.Reclaims()
		if x.looks++; taken.has(i) || (x.twin[i] >= 0 && !taken.has(x.twin[i])) || (own && reclaims) || x.seen.Has(next) || x.picker.Overlaps(option) {
			continue
		}
		if x.ranOut() {
			return
		}
		x.looks += moveLooks
		before := len(x.picker.Taken())
		if x.take(victims.Offer{Options: x.options[i : i+1]}) == nil {
			continue
		}
		x.seen.Add(next)
		if own {
			x.picker.Weigh()
		}
		x.visit(next, more-1)
		if x.giveBack(before); own {
			x.picker.Weigh()
		}
	}
}

func (x *exhaustive) visit(taken optionSet, more int) {
	if x.best != nil && !x.picker.Loss().Less(x.best.loss) {
		return
	}
	if !x.failed.Has(taken) && x.mightFit() && x.try() == nil {
		x.keepLeast()
		return
	}
	if x.failed.Add(taken); more > 0 {
		x.extend(taken, more)
	} else {
		x.deeper = true
	}
}

// keepLeast keeps the plan without its needless victims, which a search that runs out would not come to drop. It leaves all of them taken.
func (x *exhaustive) keepLeast() {
	units := slices.Clone(x.picker.Taken())
	if x.givenUp = 0; x.givesUp {
		x.givenUp = max(0, slices.IndexFunc(units, (*victims.Unit).Reclaims))
	}
	if x.reprieveNeedless() {
		x.keep()
	}
	x.giveBack(0)
	for _, unit := range units {
		x.picker.Retake(unit)
		x.remove(unit.Pods)
	}
}
