package chronicle

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// activityPoints is the resolution of the chart behind the time slider.
const activityPoints = 400

// Viewpoint is the time of a view, and the resource whose amounts it gives.
type Viewpoint struct {
	At       Instant             `json:"at"`
	Resource corev1.ResourceName `json:"resource"`
}

// Overview is the cluster in figures.
type Overview struct {
	Resources   []corev1.ResourceName `json:"resources,omitempty"`
	Allocatable int64                 `json:"allocatable"`
	Used        int64                 `json:"used"`
	Running     int                   `json:"running"`
	Waiting     int                   `json:"waiting"`
	// LongestWait is in milliseconds.
	LongestWait Instant `json:"longestWait"`
	Queues      []Queue `json:"queues,omitempty"`
	// Activity covers all that is remembered, in equal steps.
	Activity []Activity `json:"activity"`
}

// Activity is one point of the chart.
type Activity struct {
	// Use is the part of the resource that is in use, from 0 to 1.
	Use     float32 `json:"use"`
	Waiting int     `json:"waiting"`
}

// Queue is a queue's use against its share. Its figures include its descendants'.
type Queue struct {
	Name string `json:"name"`
	// Depth counts its ancestors below the root. A queue follows its parent.
	Depth      int    `json:"depth"`
	Open       bool   `json:"open"`
	Used       int64  `json:"used"`
	Share      int64  `json:"share"`
	Capability *int64 `json:"capability,omitempty"`
	Waiting    int    `json:"waiting"`
}

// DefaultResource is the GPU of the cluster, or else the CPU.
func (c *Chronicle) DefaultResource() corev1.ResourceName {
	best := events.Amount{Name: corev1.ResourceCPU}
	for _, amount := range c.Moment.Capacity {
		if strings.HasSuffix(string(amount.Name), "/gpu") && amount.Value > best.Value {
			best = amount
		}
	}
	return best.Name
}

// Overview describes a moment, and the activity from the start until the given end.
func (c *Chronicle) Overview(view Viewpoint, end Instant) Overview {
	then := c.totalsAt(view.At)
	overview := Overview{Allocatable: then.allocatable.Get(view.Resource), Used: then.used.Get(view.Resource)}
	for _, amount := range c.Moment.Capacity {
		overview.Resources = append(overview.Resources, amount.Name)
	}
	waiters := map[string]int{}
	for _, l := range c.lanes {
		spells := l.spells.until(view.At)
		switch spell := spells.last().value; {
		case len(spells) == 0:
		case spell.waits():
			waiters[l.queue()]++
			overview.Waiting++
			overview.LongestWait = max(overview.LongestWait, view.At-cmp.Or(spell.since, c.Start))
		case spell.standing() == running:
			overview.Running++
		}
	}
	overview.Queues = listQueues(c.queuesAt(view.At), waiters, view.Resource)
	for i := range Instant(activityPoints + 1) {
		point := c.totalsAt(c.Start + (end-c.Start)*i/activityPoints)
		use := float32(point.used.Get(view.Resource)) / float32(max(1, point.allocatable.Get(view.Resource)))
		overview.Activity = append(overview.Activity, Activity{min(use, 1), point.waiting})
	}
	return overview
}

// listQueues leaves out the root, which is the whole cluster. Its children and the queues that lack their parent come at the top.
func listQueues(queues map[string]queueState, waiters map[string]int, resource corev1.ResourceName) []Queue {
	delete(queues, events.RootQueue)
	children := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		parent := cmp.Or(queues[name].parent, events.RootQueue)
		children[parent] = append(children[parent], name)
	}
	var list []Queue
	var listBelow func(parent string, depth int) int
	listBelow = func(parent string, depth int) int {
		waiting := waiters[parent]
		for _, name := range children[parent] {
			queue, at := queues[name], len(list)
			list = append(list, Queue{Name: name, Depth: depth, Open: queue.open, Used: queue.used.Get(resource), Share: queue.share.Get(resource)})
			if limit, limited := queue.capability.Lookup(resource); limited {
				list[at].Capability = &limit
			}
			below := listBelow(name, depth+1)
			list[at].Waiting, waiting = below, waiting+below
		}
		return waiting
	}
	listBelow(events.RootQueue, 0)
	return list
}
