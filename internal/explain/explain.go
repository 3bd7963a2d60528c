// Package explain says where a gang is stuck and who is in its way, and
// finds, by trials with the real cores, small changes that would let it start.
package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/suspect"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Explanation is all that is known of one gang at one moment.
type Explanation struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
	// Notice says why Muster was not deciding.
	Notice string `json:"notice,omitempty"`

	Job       ref.Ref `json:"job"`
	Namespace string  `json:"namespace"`
	Group     string  `json:"podGroup,omitempty"`
	// Queue is the one that it is charged to.
	Queue string `json:"queue,omitempty"`
	// Pod says where the pod is, if the question was about one.
	Pod string `json:"pod,omitempty"`
	// Others are the further gangs of the workload, if the question was about one that has several.
	Others []Sibling `json:"others,omitempty"`

	Standing
	Message string `json:"message"`
	Warning string `json:"warning,omitempty"`
	// DryRun is the refusal of a promised member, if Message is about something else.
	DryRun  string   `json:"dryRun,omitempty"`
	Members *Members `json:"members,omitempty"`
	Held    *Held    `json:"held,omitempty"`
	// ReservedUntil is when its reservation lapses, if that comes no closer.
	ReservedUntil time.Time `json:"reservedUntil,omitzero"`
	// Move says what keeps it out of the queue that its PodGroup names.
	Move  string  `json:"move,omitempty"`
	Line  *Line   `json:"line,omitempty"`
	Quota []Limit `json:"quota,omitempty"`
	Kept  []Kept  `json:"kept,omitempty"`
	Room  *Room   `json:"room,omitempty"`
	// Avoided has the first few of the AvoidedNodes that could take its pods if they were well.
	Avoided      []suspect.Node `json:"avoided,omitempty"`
	AvoidedNodes int            `json:"avoidedNodes,omitempty"`
	// Afflicted has the first few of its AfflictedPods.
	Afflicted     []Affliction `json:"afflicted,omitempty"`
	AfflictedPods int          `json:"afflictedPods,omitempty"`
	// Shares is set if other queues have what it lacks.
	Shares   *Shares   `json:"shares,omitempty"`
	Eviction *Eviction `json:"eviction,omitempty"`
	// InTheWay has the first few of Blockers.
	InTheWay    []Blocker    `json:"inTheWay,omitempty"`
	Blockers    int          `json:"blockers,omitempty"`
	Suggestions []Suggestion `json:"suggestions,omitempty"`
}

// Sibling is another gang of the same workload.
type Sibling struct {
	Job   ref.Ref `json:"job"`
	Group string  `json:"podGroup"`
	Stage Stage   `json:"stage"`
}

// Members counts a gang's pods.
type Members struct {
	Minimum int `json:"minimum"`
	// Promised members count towards the minimum and have no pods yet, such as a gated launcher.
	Promised int `json:"promised,omitempty"`
	Exist    int `json:"exist"`
	Waiting  int `json:"waiting"`
	Bound    int `json:"bound"`
	Running  int `json:"running"`
	// Asks is the sum of what the waiting ones request or, if there are none yet, the PodGroup's minResources.
	Asks events.Resources `json:"asks,omitempty"`
	// Nodes are those of its members, and Reserved those on which room is kept for it.
	Nodes    []string `json:"nodes,omitempty"`
	Reserved []string `json:"reserved,omitempty"`
}

// Explain finds a job, PodGroup or pod in a namespace, or in any if that is empty. It takes over the moment.
func Explain(moment *history.Moment, namespace string, target ref.Ref) (*Explanation, error) {
	s, err := find(moment.State, namespace, target)
	if err != nil {
		return nil, err
	}
	e := &Explanation{Sequence: moment.Sequence, Time: moment.Now, Job: s.ref, Namespace: s.namespace}
	where := whereIs(s.pod)
	switch {
	case s.gang != nil:
		afflicted, count := afflictionsOf(moment.State, s.gang, moment.Settings(events.Allocator))
		e = recordedOrTried(moment, s.gang)
		e.Afflicted, e.AfflictedPods = afflicted, count
	case s.pod != nil:
		e.Stage, e.Message = Running, "It is no member of a gang, and another scheduler placed it."
	case s.jobSet != nil:
		e.Standing, e.Message = jobSetWithoutGang(s.jobSet)
	default:
		e.Standing, e.Message = withoutGang(s.job)
	}
	e.Notice, e.Pod, e.Others = Notice(moment), where, s.others
	return e, nil
}

// recordedOrTried starts the cores only for a gang that waits, if just to move.
func recordedOrTried(moment *history.Moment, gang *cluster.Gang) *Explanation {
	recorded := describe(moment.State, gang)
	if standing, message := ownState(gang); message != "" && !awaitsStranded(recorded.Why) {
		recorded.Standing, recorded.Message = standing, message
		return recorded
	}
	waits := recorded.Stage.Waits() || recorded.Why != nil
	if !waits && gang.Destination() == "" {
		return recorded
	}
	c := trial.New(moment)
	if c.Gangs[gang.Key] == nil { // it has no PodGroup, and its pods are about to be evicted
		return recorded
	}
	tried := Gang(c, gang.Key)
	if tried.Stage.Waits() || tried.Why != nil || (!waits && tried.Move != "") {
		return tried
	}
	if !waits {
		return recorded
	}
	recorded.Stage, recorded.Why = Undecided, nil
	recorded.Message = "Nothing is in its way: it starts as soon as Muster's services catch up, on " + screen.Some(tried.Members.Nodes) + "."
	return recorded
}

// Gang explains one that exists in a cluster on trial, and leaves that as it was.
func Gang(c *trial.Cluster, key types.NamespacedName) (e *Explanation) {
	now := c.Now
	e = describe(c.State, c.Gangs[key])
	c.Try(func() {
		c.Ask(key)
		gang := c.Gangs[key]
		if gang == nil { // it has no PodGroup, and has been evicted meanwhile
			return
		}
		if e = describe(c.State, gang); e.Why != nil && e.Stage != Stopped {
			e.Line, e.Quota, e.Kept = lineOf(c, gang), limitsOf(c.State, gang), keptFrom(c, gang, e.Why)
			e.Move = whyNotThere(c, gang)
			e.Room, e.InTheWay = obstaclesOf(c, gang, e.Why)
			e.Avoided, e.AvoidedNodes = avoidedBy(c, gang, e.Why)
			if claim := c.ClaimOf(gang); claim != nil {
				e.Shares = sharesOf(c.State, gang, e.Why, claim, e.InTheWay)
				e.Eviction = judge(c, gang, claim, e.InTheWay, e.Shares != nil)
			}
			slices.SortStableFunc(e.InTheWay, namedFirst(e.Why))
			e.noteLapses(c, gang)
			e.Suggestions = suggest(c, gang, e.Standing)
		} else if e.Stage != Stopped {
			e.Move, e.InTheWay = whyNotThere(c, gang), moveBlockers(c, gang)
		}
		e.Blockers, e.InTheWay = len(e.InTheWay), e.InTheWay[:min(len(e.InTheWay), maxBlockers)]
	})
	e.Time = now
	return e
}

// Notice says why nothing is being decided, and what is wrong with Muster or the network, or is empty.
// The vacancies are what the leases add to the log.
func Notice(moment *history.Moment, vacancies ...events.Fault) string {
	if moment.Stopped {
		return strings.TrimSpace("Muster is not running on this log. This is where the log ends, and the cluster may have changed since.\n" + suspect.Silence(moment.State))
	}
	notice := moment.Standstill
	if !moment.Synced {
		notice = cmp.Or(notice, "The watcher has yet to bring the log up to date with the cluster, and nothing is decided until it has.")
	}
	faults := moment.AllFaults(vacancies...)
	for _, fault := range faults[:min(len(faults), maxFaults)] {
		notice += "\n" + fault.String()
	}
	if len(faults) > maxFaults {
		notice += fmt.Sprintf("\nMuster has %d faults in all, which \"muster doctor\" lists.", len(faults))
	}
	return strings.TrimSpace(notice + "\n" + suspect.Silence(moment.State))
}

// maxFaults keeps a notice short when the API server is away, and every watch fails.
const maxFaults = 5

func describe(state *cluster.State, gang *cluster.Gang) *Explanation {
	e := &Explanation{
		Sequence: state.Sequence, Time: state.Now, Job: ref.Of(gang), Namespace: gang.Key.Namespace, Group: gang.Key.Name, Queue: gang.Queue(),
		Standing: StandingOf(state, gang), Members: membersOf(gang), Held: HeldBy(gang),
	}
	if refused := gang.RefusedDryRun(); refused != nil && !refused.Equal(e.Why) {
		e.DryRun = reason.Message(refused)
	}
	if gang.Warning != nil && (e.Why == nil || gang.Warning.Reason != string(e.Why.Cause)) {
		e.Warning = gang.Warning.Message
	}
	switch own, message := ownState(gang); {
	case own.Stage == Stopped:
		e.Message = message
	case e.Why != nil:
		e.Message = ref.Why(state, gang, e.Why)
	case e.Stage == Stopped:
		e.Message = fmt.Sprintf("It has finished: %d succeeded, %d failed.", gang.Tally[cluster.Succeeded], gang.Tally[cluster.Failed])
	case runsWithoutGroup(gang):
		e.Message = withoutGroup(gang)
	case e.Stage == Starting:
		e.Message = "It has its nodes, and its pods are being bound."
	case e.Stage == Running && gang.Destination() != "" && e.Warning != "":
		e.Message, e.Warning = e.Warning, ""
	case e.Stage == Running && e.Held != nil:
		e.Message = "Its first pods are bound, and the others have yet to be made."
	case e.Stage == Running:
		e.Message = "Its minimum is bound, and Muster keeps nothing back."
	default:
		e.Message = "Muster has not decided on it yet."
	}
	return e
}

func membersOf(gang *cluster.Gang) *Members {
	m := &Members{Exist: len(gang.Pods), Waiting: gang.Tally.Unbound(), Bound: gang.Tally[cluster.Bound], Running: gang.Running, Asks: gang.Asks()}
	if gang.Group != nil {
		m.Minimum = gang.Group.MinMember
		if len(gang.Pods) == 0 {
			m.Asks = gang.Group.MinResources
		}
	}
	for _, promise := range gang.Promised() {
		m.Promised += promise.Count
		if promise.Extra {
			m.Minimum += promise.Count
		}
	}
	var nodes, reserved cluster.Set[string]
	for _, pod := range gang.Pods {
		if node := pod.Location(); node != "" {
			nodes.Add(node)
		}
	}
	for _, seat := range gang.Seats() {
		reserved.Add(seat.Node)
	}
	m.Nodes, m.Reserved = slices.Sorted(maps.Keys(nodes)), slices.Sorted(maps.Keys(reserved))
	return m
}

func whereIs(pod *cluster.Pod) string {
	if pod == nil {
		return ""
	}
	if pod.StandInFor != "" {
		return pod.Name + " only shows autoscalers a member that has no pod yet"
	}
	return pod.Name + " " + map[cluster.Stage]string{
		cluster.Waiting:   "waits with its gang",
		cluster.Blocked:   "is kept back by " + cmp.Or(pod.Needs.Unsupported, "a scheduling gate"),
		cluster.Assigned:  "is being bound to " + pod.Assignment.Node,
		cluster.Bound:     "is on " + pod.Node,
		cluster.Succeeded: "has succeeded",
		cluster.Failed:    "has failed",
		cluster.Leaving:   "is being deleted",
	}[pod.Stage]
}
