// Package chronicle remembers, as it folds a log, what the page shows of each
// moment: gangs, nodes and queues. A view of the past is then a lookup, and no replay.
package chronicle

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/timeline"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// eras is how many parts the memory has. When it is full, the oldest is forgotten.
const eras = 8

// Chronicle is the recent past of one log. Views may be taken at once, but not during a Fold.
type Chronicle struct {
	// Moment is the state after the last message. It must not be changed.
	Moment *history.Moment
	// Start and End are the first and the last time that it knows of.
	Start, End Instant

	narrator *timeline.Narrator
	lanes    []*lane // in order of appearance
	latest   map[types.NamespacedName]*lane
	nodes    *nodes
	queues   map[string]*series[queueState]
	totals   series[totals]
	// sampled is the time of the last sample of queues and totals, and stale is set if they may have changed since.
	sampled Instant
	stale   bool
	waiting int
	// announcing are the gangs with a remainder, which counts only while the nodes and their queues could ever hold it.
	announcing cluster.Set[*cluster.Gang]

	eraSteps, steps int
	eraEnds         []Instant
}

// New returns a chronicle that remembers about so many changes, besides the present.
func New(changes int) *Chronicle {
	moment := history.NewMoment()
	return &Chronicle{
		Moment: moment, narrator: timeline.New(moment.State), eraSteps: changes / eras,
		latest: map[types.NamespacedName]*lane{}, nodes: newNodes(), queues: map[string]*series[queueState]{},
	}
}

// Fold takes the log's next message.
func (c *Chronicle) Fold(message events.Message) {
	now := max(c.End, InstantOf(message.Time))
	if c.stale && now-c.sampled >= c.samplePeriod() {
		c.sample()
	}
	c.End = now
	if c.Start == 0 {
		c.Start = now
	}
	changes := c.Moment.Fold(message)
	for gang := range changes.Gangs {
		c.followGang(gang)
	}
	for gang := range changes.Retold {
		c.followGang(gang)
	}
	if changes.NodeFacts || changes.QueuePolicy {
		for _, gang := range cluster.Sorted(c.announcing) {
			c.followGang(gang)
		}
	}
	for _, entry := range c.narrator.Tell(message, changes) {
		c.noteEntry(entry)
	}
	c.followRoom(changes)
	c.stale = c.stale || len(changes.Gangs)+len(changes.Nodes)+len(changes.Queues) > 0
	if c.steps > c.eraSteps {
		c.endEra()
	}
}

func (c *Chronicle) endEra() {
	c.steps = 0
	c.eraEnds = append(c.eraEnds, c.End)
	if len(c.eraEnds) < eras {
		return
	}
	c.Start, c.eraEnds = max(c.Start, c.eraEnds[0]), c.eraEnds[1:]
	forgotten := func(l *lane) bool { return l.gone() && l.ended < c.Start }
	c.lanes = slices.DeleteFunc(c.lanes, forgotten)
	maps.DeleteFunc(c.latest, func(_ types.NamespacedName, l *lane) bool { return forgotten(l) })
	for _, l := range c.lanes {
		l.spells.forget(c.Start)
	}
	c.nodes.forget(c.Start)
	c.totals.forget(c.Start)
	for name, queue := range c.queues {
		queue.forget(c.Start)
		if len(*queue) == 1 && !queue.last().value.exists {
			delete(c.queues, name)
		}
	}
}
