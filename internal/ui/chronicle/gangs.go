package chronicle

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxSegments bounds the bars of one lane. The latest are kept.
const maxSegments = 100

// Selection picks a part of the list of gangs. Each filter may be empty.
type Selection struct {
	// Text must be part of the gang's namespace/name, or of its job's kind/name, or else name it as on the command line.
	Text      string `json:"text"`
	Queue     string `json:"queue"`
	Milestone string `json:"milestone"`
	Offset    int    `json:"offset"`
	Limit     int    `json:"limit"`
}

// GangQuery asks for gangs as they were at one time.
type GangQuery struct {
	Viewpoint
	Selection
	// From and To are the ends of the lanes. A gang that finished before From is listed only if Text is set.
	From, To Instant
}

// GangList is the answer to a GangQuery.
type GangList struct {
	// Total counts the gangs that match, and Milestones those that would with each milestone.
	Total      int                       `json:"total"`
	Milestones map[cluster.Milestone]int `json:"milestones"`
	Offset     int                       `json:"offset"`
	Gangs      []Gang                    `json:"gangs,omitempty"`
}

// Label names a gang.
type Label struct {
	ID        string `json:"id"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Job is what its user knows it as.
	Job   ref.Ref `json:"job"`
	Queue string  `json:"queue"`
}

// Gang is a gang at one time, and its lane.
type Gang struct {
	Label
	// Pods and Amount are what it asks for.
	Pods      int64             `json:"pods"`
	Amount    int64             `json:"amount"`
	Milestone cluster.Milestone `json:"milestone"`
	Cause     events.Cause      `json:"cause,omitempty"`
	// Since is when it began to wait, or else when it reached the milestone.
	Since    Instant   `json:"since"`
	Segments []Segment `json:"segments,omitempty"`
}

// Segment lasts until the next one.
type Segment struct {
	At        Instant           `json:"at"`
	Milestone cluster.Milestone `json:"milestone"`
}

// Story is a gang and all that happened to it, also after the time of the view.
type Story struct {
	Gang
	// Unborn is set if the gang comes only after the time of the view, and Gone if it was deleted by then.
	Unborn, Gone bool   `json:"-"`
	Notes        []Note `json:"notes,omitempty"`
}

// Gangs lists those that wait, the longest wait first, and then those that run and the finished, the latest first.
func (c *Chronicle) Gangs(query GangQuery) GangList {
	type match struct {
		*lane
		spell
	}
	var matches []match
	list := GangList{Milestones: map[cluster.Milestone]int{}}
	text, queues := strings.ToLower(strings.TrimSpace(query.Text)), c.family(query.Queue, query.At)
	named, _ := ref.Parse(text) // other text names no gang
	for _, l := range c.lanes {
		spells := l.spells.until(query.At)
		spell := spells.last().value
		if len(spells) == 0 || (text == "" && spell.standing() == finished && spell.since < query.From) ||
			(query.Queue != "" && !queues.Has(l.queue())) || (text != "" && !l.mentions(text, named)) {
			continue
		}
		list.Milestones[spell.milestone]++
		if query.Milestone == "" || query.Milestone == spell.milestone.String() {
			matches = append(matches, match{l, spell})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		if a.standing() != b.standing() {
			return cmp.Compare(a.standing(), b.standing())
		}
		switch {
		case a.since == b.since:
			return strings.Compare(a.id, b.id)
		case a.waits():
			return cmp.Compare(a.since, b.since)
		}
		return cmp.Compare(b.since, a.since)
	})
	list.Total, list.Offset = len(matches), min(query.Offset, max(0, len(matches)-query.Limit))
	for _, m := range matches[list.Offset:min(list.Offset+query.Limit, len(matches))] {
		list.Gangs = append(list.Gangs, c.describe(m.lane, query))
	}
	return list
}

// family returns a queue and its descendants.
func (c *Chronicle) family(head string, at Instant) (family cluster.Set[string]) {
	if head == "" {
		return nil
	}
	family.Add(head)
	queues := c.queuesAt(at)
	for size := 0; size < len(family); {
		size = len(family)
		for name, queue := range queues {
			if family.Has(queue.parent) {
				family.Add(name)
			}
		}
	}
	return family
}

// Story returns false for a gang that is unknown or forgotten.
func (c *Chronicle) Story(id string, view Viewpoint) (Story, bool) {
	for _, l := range slices.Backward(c.lanes) {
		if l.id == id {
			gang := c.describe(l, GangQuery{Viewpoint: view})
			return Story{Gang: gang, Unborn: view.At < l.began, Gone: l.gone() && view.At >= l.ended, Notes: slices.Clone(l.notes)}, true
		}
	}
	return Story{}, false
}

func (l *lane) mentions(text string, named ref.Ref) bool {
	return strings.Contains(strings.ToLower(l.key.String()+" "+l.names[0].String()), text) || l.names.Include(named)
}

func (l *lane) label() Label { return Label{l.id, l.key.Namespace, l.key.Name, l.names[0], l.queue()} }

func (c *Chronicle) describe(l *lane, query GangQuery) Gang {
	then := l.spells.until(query.At).last()
	spell, since := then.value, then.at
	if spell.waits() {
		since = spell.since
	}
	gang := Gang{
		Label: l.label(), Pods: l.size.Get(corev1.ResourcePods), Amount: l.size.Get(query.Resource),
		Milestone: spell.milestone, Cause: spell.cause, Since: cmp.Or(since, c.Start),
	}
	if l.group != nil {
		gang.Pods, gang.Amount = max(gang.Pods, int64(l.group.MinMember)), max(gang.Amount, l.group.MinResources.Get(query.Resource))
	}
	for _, step := range l.spells.until(query.To).since(query.From) {
		if n := len(gang.Segments); n == 0 || gang.Segments[n-1].Milestone != step.value.milestone {
			gang.Segments = append(gang.Segments, Segment{step.at, step.value.milestone})
		}
	}
	gang.Segments = gang.Segments[max(0, len(gang.Segments)-maxSegments):]
	return gang
}
