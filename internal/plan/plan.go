// Package plan says what would happen if jobs were submitted, or nodes added or drained. It runs the real cores, and writes nothing.
package plan

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/explain"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxExplained is how many of the gangs that would wait get a full explanation.
const maxExplained = 3

// Request is what is to be done, all at once.
type Request struct {
	// Objects that name no namespace go into Namespace.
	Objects   []*unstructured.Unstructured
	Namespace string
	AddNodes  []NewNodes
	Drain     []string
}

// Verdict sums up a plan.
type Verdict string

// The verdicts, from the best to the worst.
const (
	Starts  Verdict = "starts" // every gang that is submitted or displaced gets its room
	Evicts  Verdict = "evicts" // so too, but pods are evicted
	Waits   Verdict = "waits"
	Loses   Verdict = "loses"   // a drain restarts or ends a job, or takes a head or a pod that nothing makes again
	Blocked Verdict = "blocked" // a drain does not finish
)

// Plan is what would happen.
type Plan struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
	Notice   string    `json:"notice,omitempty"`
	Verdict  Verdict   `json:"verdict"`
	Notes    []string  `json:"notes,omitempty"`
	// Submitted are the gangs of the manifests, Displaced those with pods on drained nodes, and Freed those that wait now and would start.
	Submitted []Outcome  `json:"submitted,omitempty"`
	Displaced []Outcome  `json:"displaced,omitempty"`
	Freed     []Outcome  `json:"freed,omitempty"`
	Evicted   []Eviction `json:"evicted,omitempty"`
	// Blocked are the pods that a drain cannot evict, and Lost those that go for good.
	Blocked []DrainedPod `json:"blocked,omitempty"`
	Lost    []DrainedPod `json:"lost,omitempty"`
}

// Outcome is what becomes of one gang.
type Outcome struct {
	Job       ref.Ref `json:"job"`
	Namespace string  `json:"namespace"`
	Starts    bool    `json:"starts"`
	Seats     []Seat  `json:"seats,omitempty"`
	// Fate is set for a displaced gang, and Causes are sentences that say why.
	Fate   Fate     `json:"fate,omitempty"`
	Causes []string `json:"causes,omitempty"`
	// Message says why the gang waits, or why its spare members do.
	Message     string               `json:"message,omitempty"`
	Explanation *explain.Explanation `json:"explanation,omitempty"`
}

// Seat is the node of a pod or, with no Pod, of a member for which room is held.
type Seat struct {
	Pod  string `json:"pod,omitempty"`
	Role string `json:"role,omitempty"`
	Node string `json:"node"`
}

// Eviction is a gang that would lose pods.
type Eviction struct {
	Job       ref.Ref        `json:"job"`
	Namespace string         `json:"namespace"`
	Pods      int            `json:"pods"`
	Whole     bool           `json:"whole"`
	Grounds   events.Grounds `json:"grounds"`
	For       ref.Ref        `json:"for"`
}

// Make takes over the moment.
func Make(moment *history.Moment, request Request) (*Plan, error) {
	p := &Plan{Sequence: moment.Sequence, Time: moment.Now, Notice: explain.Notice(moment)}
	var waiting cluster.Set[*cluster.Gang]
	c := trial.New(moment)
	c.Settings.SchedulerNames = moment.Settings(events.Watcher).SchedulerNames // only the watcher need be told them
	for _, gang := range c.Gangs {
		if !starts(c.State, gang) {
			waiting.Add(gang)
		}
	}
	var err error
	c.Try(func() { err = p.carryOut(c, request, waiting) })
	return p, err
}

func (p *Plan) carryOut(c *trial.Cluster, request Request, waiting cluster.Set[*cluster.Gang]) error {
	for _, nodes := range request.AddNodes {
		if err := nodes.addTo(c); err != nil {
			return err
		}
	}
	s := &submission{Cluster: c, namespace: request.Namespace, deviceTemplates: map[types.NamespacedName]*resourceapi.ResourceClaimTemplate{}, runtimes: map[runtimeKey]*unstructured.Unstructured{}}
	d, err := cordon(s, request.Drain)
	if err != nil {
		return err
	}
	if err := s.submitAll(request.Objects); err != nil {
		return err
	}
	if len(request.Objects) > 0 && s.ignored == len(request.Objects) {
		return errors.New(strings.Join(append([]string{"the manifests have nothing to plan"}, s.notes...), "\n"))
	}
	d.run()
	for more := true; more; {
		for _, key := range slices.Concat(s.gangs, d.order) {
			c.Await(key)
		}
		c.Settle()
		if more, err = s.carryOn(); err != nil {
			return err
		}
	}
	p.Notes, p.Submitted, p.Displaced = s.notes, p.follow(c, s.gangs, nil), p.follow(c, d.order, d.losses)
	p.Blocked, p.Lost = d.blocked(), d.lost
	for _, gang := range cluster.Sorted(waiting) {
		if c.Gangs[gang.Key] == gang && starts(c.State, gang) && !s.joined.Has(gang.Key) {
			p.Freed = append(p.Freed, outcomeOf(c.State, gang, p.Time))
		}
	}
	for _, e := range c.Evicted {
		p.Evicted = append(p.Evicted, Eviction{c.NameOf(e.Group.Key()), e.Group.Namespace, len(e.Pods), e.Whole, e.Grounds, c.NameOf(e.For)})
	}
	p.Verdict = p.verdict()
	return nil
}

func (p *Plan) verdict() Verdict {
	switch {
	case len(p.Blocked) > 0:
		return Blocked
	case len(p.Lost) > 0 || slices.ContainsFunc(p.Displaced, func(o Outcome) bool { return o.Fate != Replaced }):
		return Loses
	case slices.ContainsFunc(slices.Concat(p.Submitted, p.Displaced), func(o Outcome) bool { return !o.Starts }):
		return Waits
	case len(p.Evicted) > 0:
		return Evicts
	}
	return Starts
}

func (p *Plan) follow(c *trial.Cluster, keys []types.NamespacedName, losses map[types.NamespacedName]*loss) (outcomes []Outcome) {
	explained := 0
	for _, key := range keys {
		gang, lost := c.Gangs[key], cmp.Or(losses[key], &loss{})
		if lost.fate.ends() || (lost.fate == Shrinks && (gang == nil || !gang.Lacking(cluster.Tally.Placeable).Met())) {
			outcomes = append(outcomes, Outcome{Job: lost.job, Namespace: key.Namespace, Fate: lost.fate, Causes: lost.causes})
			continue // it waits for nothing
		}
		if gang == nil {
			continue // a manifest has replaced it
		}
		outcome := outcomeOf(c.State, gang, p.Time)
		outcome.Fate, outcome.Causes = lost.fate, lost.causes
		if why := c.Why(gang); why != nil {
			outcome.Message = ref.Why(c.State, gang, why)
		}
		if !outcome.Starts {
			if explained++; explained <= maxExplained {
				outcome.Explanation = explain.Gang(c, key)
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

// starts does not hold for a driver whose executors find no room.
func starts(state *cluster.State, gang *cluster.Gang) bool {
	return explain.HasRoom(gang) && (!gang.MayAnnounce() || explain.HasAllItNeeds(state, gang))
}

// outcomeOf lists the seats that are new since a time.
func outcomeOf(state *cluster.State, gang *cluster.Gang, since time.Time) Outcome {
	outcome := Outcome{Job: ref.Of(gang), Namespace: gang.Key.Namespace, Starts: starts(state, gang)}
	if !outcome.Starts {
		return outcome
	}
	for _, pod := range gang.Pods {
		if pod.Stage == cluster.Assigned || (pod.Stage == cluster.Bound && !pod.Since.Before(since)) || (pod.Stage == cluster.Succeeded && trial.IsMadeUp(pod.Object)) {
			outcome.Seats = append(outcome.Seats, Seat{pod.Name, pod.Role, cmp.Or(pod.Location(), pod.Node)})
		}
	}
	for _, hold := range gang.Holds() {
		for _, node := range hold.Nodes {
			outcome.Seats = append(outcome.Seats, Seat{Role: hold.Role, Node: node})
		}
	}
	slices.SortFunc(outcome.Seats, func(a, b Seat) int {
		return cmp.Or(screen.CompareNames(a.Node, b.Node), screen.CompareNames(a.Pod, b.Pod), cmp.Compare(a.Role, b.Role))
	})
	return outcome
}
