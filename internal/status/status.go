// Package status sums up a moment: its queues, its gangs, its leaders and how far they lag.
package status

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/explain"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/suspect"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/nodepools"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Status is the cluster as Muster sees it.
type Status struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
	Notice   string    `json:"notice,omitempty"`
	// Faults keep Muster from its work. Notice has them in words.
	Faults []events.Fault `json:"faults,omitempty"`
	// Stopped is set if Muster no longer runs on the log, so that Time is not now.
	Stopped bool `json:"stopped,omitempty"`
	// Namespace is that of Gangs, or empty for all.
	Namespace string    `json:"namespace,omitempty"`
	Nodes     Nodes     `json:"nodes"`
	Queues    []Queue   `json:"queues"`
	Gangs     []Gang    `json:"gangs"`
	Services  []Service `json:"services"`
}

// Nodes are all of the cluster's.
type Nodes struct {
	Count       int              `json:"count"`
	Cordoned    int              `json:"cordoned"`
	Allocatable events.Resources `json:"allocatable"`
	Used        events.Resources `json:"used"`
	// Held is the part of Used that is kept for members with no pod yet.
	Held events.Resources `json:"held,omitempty"`
	// Suspects have the avoided first. SilentTogether counts those whose pods are left alone, because the network is suspected.
	Suspects       []suspect.Node `json:"suspects,omitempty"`
	SilentTogether int            `json:"silentTogether,omitempty"`
}

// Queue comes after its parent. Its counts and its use include its descendants'.
type Queue struct {
	Name    string           `json:"name"`
	Parent  string           `json:"parent,omitempty"`
	State   string           `json:"state"`
	Waiting int              `json:"waiting"`
	Running int              `json:"running"`
	Used    events.Resources `json:"used"`
	// Share is what it is entitled to. It may use more, until that is reclaimed.
	Share      events.Resources `json:"share,omitempty"`
	Capability events.Resources `json:"capability,omitempty"`
	Fault      string           `json:"fault,omitempty"`

	depth int
}

// Gang is one that has not stopped. Those that wait come first.
type Gang struct {
	Namespace string  `json:"namespace"`
	Job       ref.Ref `json:"job"`
	Group     string  `json:"podGroup"`
	Queue     string  `json:"queue,omitempty"`
	explain.Standing
	Message string `json:"message,omitempty"`
	Bound   int    `json:"bound"`
	Minimum int    `json:"minimum"`
}

// Service is what the log shows of one's leader.
type Service struct {
	Name    events.Service `json:"name"`
	Leader  string         `json:"leader,omitempty"`
	Version string         `json:"version,omitempty"`
	Wrote   time.Time      `json:"wrote,omitzero"`
	// LagSeconds is how long its last decision came after the last message behind it.
	LagSeconds float64 `json:"lagSeconds"`
	// Owed counts the admissions, placements and releases that are due and not yet recorded.
	Owed int `json:"owed"`
}

// Of takes over the moment. It lists the gangs of one namespace, or of all if that is empty.
// The vacancies are what the leases add to the log.
func Of(moment *history.Moment, namespace string, services []events.Service, vacancies []events.Fault) *Status {
	s := &Status{
		Sequence: moment.Sequence, Time: moment.Now, Notice: explain.Notice(moment, vacancies...), Stopped: moment.Stopped,
		Faults:    moment.AllFaults(vacancies...),
		Namespace: namespace, Gangs: []Gang{}, Queues: []Queue{},
	}
	s.countNodes(moment.State)
	s.listGangs(moment.State)
	shares, check := nodepools.New(moment.State).Usable().Shares, quota.NewCheck(moment.State)
	for _, name := range slices.Sorted(maps.Keys(moment.Queues)) {
		if queue := moment.Queues[name]; queue.Up == nil {
			s.listQueues(moment.State, shares, check, queue, 0)
		}
	}
	var owed map[events.Service]int
	if err := core.Contain(func() { owed = trial.New(moment).Owed }); err != nil {
		s.Notice = strings.TrimSpace(s.Notice + "\nWhat the services owe is not known: " + err.Error())
	}
	for _, name := range services {
		term := moment.Terms[name]
		lead := cmp.Or(term.Lead, &events.Lead{})
		s.Services = append(s.Services, Service{name, lead.Holder, lead.Version, term.Wrote, term.Took.Seconds(), owed[name]})
	}
	return s
}

func (s *Status) countNodes(state *cluster.State) {
	for _, node := range state.Nodes {
		if node.Node == nil {
			continue
		}
		s.Nodes.Count++
		if node.Cordoned {
			s.Nodes.Cordoned++
		}
	}
	s.Nodes.Allocatable, s.Nodes.Used = state.Capacity, state.Used()
	for _, gang := range state.Gangs {
		for _, hold := range gang.Holds() {
			s.Nodes.Held = s.Nodes.Held.Plus(hold.Needs.Requests, len(hold.Nodes))
		}
	}
	s.Nodes.Suspects, s.Nodes.SilentTogether = suspect.All(state), len(state.SilentTogether())
}

func (s *Status) listGangs(state *cluster.State) {
	var others []Gang
	for _, gang := range slices.SortedFunc(maps.Values(state.Gangs), cluster.ByArrival) {
		row := Gang{Namespace: gang.Key.Namespace, Job: ref.Of(gang), Group: gang.Key.Name, Standing: explain.StandingOf(state, gang), Bound: gang.Tally.Placed()}
		row.Queue = gang.Queue()
		if gang.Group != nil {
			row.Minimum = gang.Group.MinMember
		}
		switch {
		case row.Why != nil:
			row.Message = ref.Why(state, gang, row.Why)
		case gang.Group == nil:
			row.Message = "It has no PodGroup."
		case gang.Destination() != "" && gang.Warning != nil:
			row.Message = gang.Warning.Message
		default:
			row.Message = explain.HeldBy(gang).Sentences(state.Now)
		}
		if len(s.Nodes.Suspects) > 0 {
			row.Message = strings.TrimSpace(row.Message + " " + atRisk(state, gang))
		}
		switch {
		case row.Stage == explain.Stopped || (s.Namespace != "" && row.Namespace != s.Namespace):
		case row.Stage.Waits():
			s.Gangs = append(s.Gangs, row)
		default:
			others = append(others, row)
		}
	}
	s.Gangs = append(s.Gangs, others...)
}

func atRisk(state *cluster.State, gang *cluster.Gang) string {
	pods := explain.Afflicted(state, gang)
	if len(pods) == 0 {
		return ""
	}
	return "On faulty nodes: " + screen.SomeOf(pods, func(pod *cluster.Pod) string { return pod.Name + " on " + pod.Node }) + "."
}

// listQueues adds a queue and its descendants, and returns its row.
func (s *Status) listQueues(state *cluster.State, shares *quota.Shares, check quota.Check, queue *cluster.Queue, depth int) Queue {
	row := Queue{Name: queue.Name, State: "Missing", Used: queue.Total.Used, depth: depth}
	if queue.Queue != nil {
		row.Parent, row.State, row.Capability = queue.Parent, string(cmp.Or(queue.Status.State, scheduling.QueueStateOpen)), queue.Capability
		row.Share, row.Fault = shares.Of(queue), check.Fault(queue)
	}
	for _, gang := range slices.Concat(slices.Collect(maps.Keys(queue.Gangs)), slices.Collect(maps.Keys(queue.Orphans))) {
		if stage := explain.StandingOf(state, gang).Stage; stage.Waits() && stage != explain.Gate {
			row.Waiting++
		} else if stage != explain.Stopped {
			row.Running++
		}
	}
	at := len(s.Queues)
	s.Queues = append(s.Queues, row)
	for _, child := range queue.Children {
		below := s.listQueues(state, shares, check, child, depth+1)
		s.Queues[at].Waiting += below.Waiting
		s.Queues[at].Running += below.Running
	}
	return s.Queues[at]
}
