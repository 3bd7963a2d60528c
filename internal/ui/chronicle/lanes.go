package chronicle

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/timeline"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxNotes bounds the story of one gang. The first note and the latest ones are kept.
const maxNotes = 50

// lane is the life of one gang. A PodGroup that takes the name of an earlier one has a new lane.
type lane struct {
	id    string
	key   types.NamespacedName
	names ref.Names
	// ended is 0 until the gang is gone.
	began, ended Instant
	// group is its last PodGroup, and nil if it never had one.
	group  *events.PodGroup
	spells series[spell]
	notes  []Note
	// asks is what its pods request now, and size what they did when there were most.
	asks, size events.Resources
}

// spell is a time at one milestone, for one cause.
type spell struct {
	milestone cluster.Milestone
	cause     events.Cause
	// since is when the gang began to wait, to run or to be finished. A change of cause does not move it.
	since Instant
}

func (s spell) waits() bool { return s.milestone < cluster.GangBound }

// standing groups the milestones, in the order in which the page lists them.
type standing int

const (
	waiting standing = iota
	running
	finished
)

func (s spell) standing() standing {
	switch {
	case s.waits():
		return waiting
	case s.milestone < cluster.GangFinished:
		return running
	}
	return finished
}

// Note is a line in the story of a gang.
type Note struct {
	At        Instant `json:"at"`
	Milestone string  `json:"milestone"`
	Detail    string  `json:"detail"`
}

func (l *lane) gone() bool { return l.ended != 0 }

func (l *lane) queue() string {
	if l.group == nil {
		return ""
	}
	return l.group.Queue
}

func (c *Chronicle) followGang(gang *cluster.Gang) {
	next := spell{milestone: c.Moment.Milestone(gang), since: c.End}
	if why := c.Moment.WhyWaiting(gang); why != nil && next.waits() {
		next.cause = why.Cause
	}
	if delete(c.announcing, gang); gang.MayAnnounce() && gang.Tally[cluster.Bound] > 0 && !gang.Took(nil).Covers(gang.Group.MinResources) {
		c.announcing.Add(gang)
	}
	over := gang.Group == nil && next.milestone == cluster.GangFinished
	l := c.latest[gang.Key]
	if l != nil && !l.gone() && l.group != nil && gang.Group != nil && l.group.UID != gang.Group.UID {
		c.advance(l, spell{milestone: cluster.GangFinished, since: c.End})
		l.ended = c.End
	}
	if l == nil || l.gone() {
		if over || gang.Inherited() {
			return
		}
		next.since = c.beginning(gang, next)
		l = c.openLane(gang, next.since)
	}
	if over {
		l.ended = c.End
	} else if gang.Group != nil {
		l.group, l.names = gang.Group, l.names.Update(gang)
	}
	c.advance(l, next)
}

// beginning looks back before the log for a gang that is older than it.
func (c *Chronicle) beginning(gang *cluster.Gang, first spell) Instant {
	switch {
	case gang.Phase != nil && !first.waits():
		return InstantOf(gang.Phase.Since)
	// Kubernetes rounds the creation time down to the second.
	case gang.Group != nil && (c.End == 0 || c.Moment.Now.Sub(gang.Group.Created) > 2*time.Second):
		return InstantOf(gang.Group.Created)
	}
	return c.End
}

func (c *Chronicle) openLane(gang *cluster.Gang, began Instant) *lane {
	l := &lane{id: fmt.Sprintf("%s@%d", gang.Key, began), key: gang.Key, names: ref.NamesOf(gang), began: began}
	c.lanes = append(c.lanes, l)
	c.latest[gang.Key] = l
	for _, pod := range gang.Pods {
		c.followPod(pod)
	}
	return l
}

func (c *Chronicle) advance(l *lane, next spell) {
	at := next.since
	if len(l.spells) > 0 {
		last := l.spells.last().value
		if last.standing() == next.standing() {
			next.since = last.since
		}
		if last == next {
			return
		}
		if last.waits() {
			c.waiting--
		}
	}
	if next.waits() {
		c.waiting++
	}
	l.spells.set(at, next)
	c.steps++
}

func (c *Chronicle) noteEntry(entry timeline.Entry) {
	l := c.latest[types.NamespacedName{Namespace: entry.Namespace, Name: entry.Name}]
	if l == nil || entry.Kind != timeline.Gang {
		return
	}
	if len(l.notes) == maxNotes {
		l.notes = slices.Delete(l.notes, 1, 2)
	}
	l.notes = append(l.notes, Note{At: max(c.End, l.began), Milestone: string(entry.Milestone), Detail: entry.Detail})
	c.steps++
}
