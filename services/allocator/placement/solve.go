package placement

import (
	"fmt"
	"slices"
	"strings"
)

// PlaceMinimum takes room for the minimum and the required members, or for none.
func (f *Fleet) PlaceMinimum(problem *Problem) Result {
	return f.newAttempt(problem).solve()
}

// Try says where PlaceMinimum would put the members, and takes no room.
func (f *Fleet) Try(problem *Problem) Result {
	a := f.newAttempt(problem)
	defer a.undo(0)
	return a.solve()
}

func (a *attempt) solve() Result {
	f := a.fleet
	if need := a.leastOverQuota(); need != nil {
		return a.result(&Failure{OverQuota: need, QuotaMattered: true, Least: a.least()})
	}
	key := a.fingerprint()
	if failure := f.failures[key]; failure != nil {
		return a.result(failure)
	}
	var failure *Failure
	if a.resume() || a.solveInDomain() || a.tryGreedy(func() { failure = a.diagnose(a.stuck()) }) || a.searchAnywhere() {
		return a.result(nil)
	}
	a.noteWhatMattered(failure)
	failure.Need, failure.RanOut, failure.Least = a.need(), a.ranOut, a.least()
	if key != "" {
		f.failures[key] = failure
	}
	return a.result(failure)
}

// fingerprint is equal for problems with the same answer, so that a backlog of
// like gangs costs one attempt. It is empty for a problem that is not that plain.
func (a *attempt) fingerprint() string {
	if len(a.tallies)+len(a.subgroups)+len(a.terms)+len(a.Avoid) > 0 || a.Topology != nil || a.Reach != nil ||
		slices.ContainsFunc(a.Members, func(m Member) bool { return m.Prefer != "" || m.Claims != nil }) {
		return ""
	}
	var text strings.Builder
	fmt.Fprint(&text, a.Minimum.Total, a.Quota, a.Budget, a.Whole, GroupsKey(a.Groups))
	a.describeCaps(&text)
	for _, b := range a.batches {
		fmt.Fprintf(&text, "%q %d %d %t %s", b.Role, a.Minimum.Roles[b.Role], len(b.members), b.Required, b.Shape.Value())
	}
	return text.String()
}

// resume builds on the nodes that members had before, if any had.
func (a *attempt) resume() bool {
	a.keepPlaces()
	if len(a.moves) > 0 && (a.met() || a.greedy(byPriority)) {
		return true
	}
	a.undo(0)
	return false
}

// tryGreedy runs the passes that can differ for this gang, the most pleasing first. It leaves nothing placed if all fail.
// If the plain pass fails, stuck is called with its members still in place.
func (a *attempt) tryGreedy(stuck func()) bool {
	if a.Topology != nil || slices.ContainsFunc(a.batches, func(b *batch) bool { return len(b.preferences) > 0 }) {
		a.usePreferences = true
		met := a.greedy(byPriority)
		a.usePreferences = false
		if met {
			return true
		}
		a.undo(0)
	}
	// Preferences must not keep a gang from running,
	if a.greedy(byPriority) {
		return true
	}
	if stuck != nil {
		stuck()
	}
	a.undo(0)
	// nor members of high priority a minimum that smaller ones can make.
	if len(a.batches) > 1 && a.need() < len(a.Members) && a.greedy(bySize) {
		return true
	}
	a.undo(0)
	return false
}

// solveInDomain looks for the tightest domain of the network that holds the whole gang, or else its minimum.
func (a *attempt) solveInDomain() bool {
	if a.Reach == nil {
		return false
	}
	residents := a.residentNodes()
	if a.need() < len(a.Members) {
		holdsAll := func(space []int) bool {
			return !slices.ContainsFunc(a.batches, func(b *batch) bool { return space[b.index] < len(b.members) })
		}
		for range a.tightest(a.batches, a.Reach, residents, holdsAll) {
			a.placeAll()
			all := sum(a.batches, placed) == len(a.Members)
			a.undo(0)
			if all && a.tryGreedy(nil) {
				return true
			}
		}
	}
	holdsMinimum := func(space []int) bool {
		return a.enough(func(b *batch) int { return min(space[b.index], len(b.members)) })
	}
	for range a.tightest(a.batches, a.Reach, residents, holdsMinimum) {
		if a.tryGreedy(nil) || a.search() {
			return true
		}
	}
	return false
}

func (a *attempt) searchAnywhere() bool {
	if a.Reach != nil && a.Reach.within != nil && len(a.Residents) == 0 {
		return false // every domain that it may use has been searched
	}
	return a.search()
}

// PlaceSpares takes room for as many members as fit, by priority, as close to the residents as it can.
func (f *Fleet) PlaceSpares(problem *Problem) Result {
	a := f.newAttempt(problem)
	if len(a.subgroups) == 0 {
		a.keepPlaces()
	}
	a.usePreferences = true
	for range a.tightest(a.batches, a.Reach, a.residentNodes(), func([]int) bool { return true }) {
		a.placeAll()
		if sum(a.batches, placed) == len(a.Members) || len(a.Residents) == 0 {
			break
		}
	}
	a.placeAll()
	if i := slices.IndexFunc(a.batches, func(b *batch) bool { return b.left() > 0 }); i >= 0 {
		return a.result(a.diagnose(a.batches[i]))
	}
	return a.result(nil)
}

func (a *attempt) placeAll() {
	for before := -1; before < len(a.moves); {
		before = len(a.moves)
		for _, b := range a.batches {
			b.wanted = len(b.members)
		}
		for _, b := range a.batches {
			if b.subgroup == nil || a.placeSubgroup(b.subgroup) {
				a.place(b, b.left())
			}
		}
		if !slices.ContainsFunc(a.batches, func(b *batch) bool { return len(b.orderDependent) > 0 }) {
			return
		}
	}
}
