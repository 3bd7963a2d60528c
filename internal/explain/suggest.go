package explain

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	maxSuggestions = 4
	maxSteps       = 5
	// The search ends after so many trials, or events and turns. What it has found by then holds, but may not be the least.
	maxTrials = 150
	maxWork   = 200_000
	// maxPruned is the longest list whose entries are each checked for being needed.
	maxPruned = 12
)

// Suggestion is a set of changes with which the cores, on trial, let the gang through.
type Suggestion struct {
	Text    string   `json:"text"`
	Changes []Change `json:"changes"`
	// Evicts names the gangs that would lose pods to it.
	Evicts []ref.Ref `json:"evicts,omitempty"`
	// Caveat says what could not be checked.
	Caveat string `json:"caveat,omitempty"`
}

// Change is one thing to do.
type Change struct {
	Text string `json:"text"`
	// Commands make the change, where commands can.
	Commands [][]string `json:"commands,omitempty"`
	// NewNodes are to be added, and the jobs in Await are to end.
	NewNodes *NewNodes `json:"newNodes,omitempty"`
	Await    []Blocker `json:"await,omitempty"`

	apply func()
}

// remedy is a way past one obstacle, in sizes from 1 to most. Size first is enough if no other gang competes.
type remedy struct {
	first, most int
	sized       func(size int) Change
	// without is set if the size counts the entries of a list. It drops one of them.
	without func(index int) remedy
	// adds names the kind of node that the size counts, if it does. Two remedies that add the same make one step.
	adds string
}

func single(change Change) remedy {
	return remedy{first: 1, most: 1, sized: func(int) Change { return change }}
}

func listed[T any](entries []T, change func([]T) Change) remedy {
	return remedy{
		first: 1, most: len(entries), sized: func(size int) Change { return change(entries[:size]) },
		without: func(index int) remedy { return listed(slices.Delete(slices.Clone(entries), index, index+1), change) },
	}
}

// step is a remedy in a size, and the obstacle that it is for.
type step struct {
	remedy
	size     int
	obstacle obstacle
}

// obstacle is what stays the same in a reason while a remedy for it is still too small.
type obstacle struct {
	cause        events.Cause
	name, detail string
}

func obstacleOf(why *events.Reason) obstacle {
	switch why.Cause {
	case events.NoRoom, events.SearchRanOut:
		return obstacle{events.NoRoom, why.Name, string(events.JSON(why.Asks))}
	case events.OverQuota, events.OverResourceQuota:
		return obstacle{why.Cause, why.Name, why.NodeGroup + string(why.Limit[0].Name)}
	case events.OthersAnnounced: // whichever they are
		return obstacle{cause: why.Cause, name: why.Detail}
	default:
		return obstacle{cause: why.Cause, name: why.Name}
	}
}

// search adds and enlarges steps until the gang gets through, and then shrinks each as far as it still does.
type search struct {
	*trial.Cluster
	key     types.NamespacedName
	through func(*cluster.Gang) bool
	caveat  string
	// planned is set if the gang's PodGroup exists only in a plan, so that no command can reach it.
	planned bool
	// own are the gangs of its workload, such as the replicas of a LeaderWorkerSet.
	own cluster.Set[types.NamespacedName]

	// rivals counts the gangs that wait, each of which a trial may give a turn.
	trials, workBefore, rivals int
	found                      []Suggestion
	// victims are the gang's in the last trial that let it through.
	victims []ref.Ref
}

func suggest(c *trial.Cluster, gang *cluster.Gang, standing Standing) []Suggestion {
	caveat := ""
	switch {
	case staff(c, gang), standing.Why.Cause == events.OverResourceQuota && isRationed(gang):
		caveat = "Its pods do not exist yet, so only their requests were checked."
	case len(gang.Pods) == 0:
		caveat = "That admits it; it has no pods yet to check against the nodes."
	case gang.Tally[cluster.Bound] == 0 && c.Announced(gang, gang.Asked) != nil:
		caveat = "Its announced pods do not exist yet, so only their sum was checked."
	}
	s := &search{Cluster: c, key: gang.Key, through: goalOf(c.State, gang, standing), caveat: caveat, workBefore: c.Work}
	s.planned = gang.Group != nil && trial.IsMadeUp(gang.Group.Object)
	workload := ref.Of(gang).Whole()
	for key, other := range c.Gangs {
		if key.Namespace == gang.Key.Namespace && ref.Of(other).Whole() == workload {
			s.own.Add(key)
		}
		if c.Why(other) != nil {
			s.rivals++
		}
	}
	s.branch(nil, standing.Why, s.remedies(standing.Why))
	return s.found
}

func goalOf(state *cluster.State, gang *cluster.Gang, standing Standing) func(*cluster.Gang) bool {
	switch {
	case standing.Stage == Gate:
		return func(g *cluster.Gang) bool { why := whyGated(g); return why == nil || why.Cause == events.NotSynced }
	case standing.Why.Spare:
		return func(g *cluster.Gang) bool { return g.Tally[cluster.Waiting] == 0 }
	case len(gang.Pods) == 0 && !gang.Admitted():
		return (*cluster.Gang).Admitted
	}
	return func(g *cluster.Gang) bool { return HasAllItNeeds(state, g) && whyLaterWaits(state, g) == nil }
}

func (s *search) gang() *cluster.Gang { return s.Gangs[s.key] }

func (s *search) spent() bool { return s.trials >= maxTrials || s.Work-s.workBefore >= maxWork }

// try reports whether the gang gets through with some steps. If it does not, look sees the cluster as they leave it.
func (s *search) try(steps []step, look func()) (through bool) {
	s.trials++
	s.Work += s.rivals
	s.Try(func() {
		for i, st := range steps {
			if i > 0 {
				s.Pause() // rivals act between the steps that a person takes
			}
			if st.size > 0 {
				st.sized(st.size).apply()
			}
		}
		s.Await(s.key)
		if through = s.through(s.gang()) && !s.evictsOwn(); through {
			s.noteVictims()
		}
		if !through && look != nil {
			s.Ask(s.key)
			look()
		}
	})
	return through
}

func (s *search) evictsOwn() bool {
	return slices.ContainsFunc(s.Evicted, func(e trial.Eviction) bool { return e.For == s.key && s.own.Has(e.Group.Key()) })
}

func (s *search) noteVictims() {
	s.victims = nil
	for _, eviction := range s.Evicted {
		if eviction.For == s.key {
			s.victims = append(s.victims, s.NameOf(eviction.Group.Key()))
		}
	}
}

// branch tries each remedy. After the first step it takes only the first that works, so that suggestions differ from the start.
func (s *search) branch(steps []step, why *events.Reason, remedies []remedy) (found bool) {
	for _, r := range remedies {
		if r.most > 0 && len(steps) < maxSteps && len(s.found) < maxSuggestions && (len(steps) == 0 || !found) {
			found = s.extend(withStep(steps, step{r, max(1, min(r.first, r.most)), obstacleOf(why)})) || found
		}
	}
	return found
}

// withStep returns a copy of the steps with one more, or with a larger one if that adds the same.
func withStep(steps []step, next step) []step {
	steps = slices.Clone(steps)
	same := slices.IndexFunc(steps, func(st step) bool { return next.adds != "" && st.adds == next.adds })
	if same < 0 {
		return append(steps, next)
	}
	next.most = min(next.most+steps[same].size, trial.MaxNewNodes)
	next.size = min(next.size+steps[same].size, next.most)
	steps[same] = next
	return steps
}

func (s *search) extend(steps []step) (found bool) {
	for !s.spent() {
		var why *events.Reason
		var next []remedy
		tooSmall := -1
		through := s.try(steps, func() {
			if slices.ContainsFunc(s.Evicted, func(e trial.Eviction) bool { return e.Group.Key() == s.key }) {
				return
			}
			if why = cmp.Or(whyLaterWaits(s.State, s.gang()), StandingOf(s.State, s.gang()).Why); why == nil || why.Cause == events.AnnouncedPods {
				why = nil
				return
			}
			if tooSmall = slices.IndexFunc(steps, func(st step) bool { return st.obstacle == obstacleOf(why) }); tooSmall < 0 {
				next = s.remedies(why)
			}
		})
		switch {
		case through:
			s.record(s.shrink(steps))
			return true
		case why == nil: // it started only to be evicted, or only with a turn out of order
			tooSmall = len(steps) - 1
		case tooSmall < 0:
			return s.branch(steps, why, next)
		}
		if steps[tooSmall].size == steps[tooSmall].most {
			return false
		}
		steps[tooSmall].size = min(2*steps[tooSmall].size, steps[tooSmall].most)
	}
	return false
}

func (s *search) shrink(steps []step) []step {
	for i := range steps {
		worksWith := func(r remedy, size int) bool {
			changed := slices.Clone(steps)
			changed[i].remedy, changed[i].size = r, size
			if s.spent() || (size == 0 && len(steps) == 1) || !s.try(changed, nil) {
				return false
			}
			steps[i] = changed[i]
			return true
		}
		// The first size is often the least already.
		if r := steps[i].remedy; worksWith(r, steps[i].size-1) {
			sort.Search(steps[i].size, func(size int) bool { return worksWith(r, size) })
		}
		for index := steps[i].size - 2; index >= 0 && steps[i].without != nil && steps[i].size <= maxPruned; index-- {
			worksWith(steps[i].without(index), steps[i].size-1)
		}
	}
	return slices.DeleteFunc(steps, func(st step) bool { return st.size == 0 })
}

func (s *search) record(steps []step) {
	suggestion := Suggestion{Evicts: s.victims, Caveat: s.caveat}
	if s.spent() {
		suggestion.Caveat = strings.TrimSpace(s.caveat + " The search was cut short, so less may do.")
	}
	var texts []string
	for _, st := range steps {
		change := st.sized(st.size)
		suggestion.Changes = append(suggestion.Changes, change)
		texts = append(texts, change.Text)
	}
	suggestion.Text = strings.Join(texts, ", and then ")
	if len(steps) > 0 && !slices.ContainsFunc(s.found, func(other Suggestion) bool { return other.Text == suggestion.Text }) {
		s.found = append(s.found, suggestion)
	}
}
