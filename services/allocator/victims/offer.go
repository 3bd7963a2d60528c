package victims

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Cost is what an eviction loses, the gravest first.
type Cost struct {
	Whole    bool
	Priority int32
	// Pods is how many go, for each unit of what they free.
	Pods float64
	// Since is when the work that is lost began.
	Since time.Time
}

// Compare is negative if c is cheaper.
func (c Cost) Compare(other Cost) int {
	switch {
	case c.Whole != other.Whole && other.Whole:
		return -1
	case c.Whole != other.Whole:
		return 1
	}
	return cmp.Or(cmp.Compare(c.Priority, other.Priority), cmp.Compare(c.Pods, other.Pods), other.Since.Compare(c.Since))
}

// Option is one way to be rid of a pod: alone, or with its whole gang.
type Option struct {
	Cost
	pod    *cluster.Pod
	victim *victim
}

// Offer is options that together free what was asked for.
type Offer struct {
	Cost
	Options []Option
}

// Cover returns the cheapest options that it finds to free some amounts among the pods, and to be rid of those that must go.
func (p *Picker) Cover(pods []*cluster.Pod, lack events.Resources, must func(*cluster.Pod) bool) (offer Offer, possible bool) {
	p.Looks += len(pods)
	c := covering{Picker: p, pods: pods, lack: lack}
	options, blocked := p.scratch[:0], false
	for _, pod := range pods {
		repels := must != nil && must(pod)
		if (!repels && c.part(pod.Needs.Requests) == 0) || !p.Runs(pod) {
			continue
		}
		before := len(options)
		options = c.appendOptions(options, pod)
		blocked = blocked || (repels && len(options) == before)
	}
	if p.scratch = options; blocked || len(options) == 0 {
		return Offer{}, false
	}
	slices.SortFunc(options, compareOptions)
	c.lack = slices.Clone(lack)
	for _, option := range options {
		if (c.part(option.pod.Needs.Requests) > 0 || (must != nil && must(option.pod))) && c.isOpen(option) {
			c.add(option)
		}
	}
	return c.offer, !slices.ContainsFunc(c.lack, func(a events.Amount) bool { return a.Value > 0 })
}

// compareOptions takes, of equals, the member that its gang values least and placed last.
func compareOptions(a, b Option) int {
	if order := a.Compare(b.Cost); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.pod.Rank, b.pod.Rank), len(b.pod.Name)-len(a.pod.Name), strings.Compare(b.pod.Name, a.pod.Name), cmp.Compare(a.pod.UID, b.pod.UID))
}

// covering is an offer in the making.
type covering struct {
	*Picker
	pods  []*cluster.Pod
	lack  events.Resources
	offer Offer
	// spares counts each gang's members in the offer, and is negative for a gang that goes whole.
	spares map[*victim]int
	chosen cluster.Set[*cluster.Pod]
}

// part is how much of the lack some amounts make good, from 0 to the number of resources.
func (c *covering) part(amounts events.Resources) (part float64) {
	for _, short := range c.lack {
		if short.Value > 0 {
			part += min(1, float64(amounts.Get(short.Name))/float64(short.Value))
		}
	}
	return part
}

func (c *covering) appendOptions(options []Option, pod *cluster.Pod) []Option {
	v := c.victimOf(pod.Gang)
	if v == nil || (v.rival != nil && !v.rival.overShare(c.Picker)) {
		return options
	}
	part := max(c.part(pod.Needs.Requests), minPart)
	if v.spares > 0 && !c.WholeOnly && !v.kept.Has(pod) {
		options = append(options, Option{Cost{false, v.priority, 1 / part, pod.Since}, pod, v})
	}
	if v.breakable {
		// A gang's other pods may make good more of the lack.
		options = append(options, Option{Cost{true, v.priority, float64(len(v.running)) / max(part, c.part(v.Used)), v.since}, pod, v})
	}
	return options
}

// minPart stands in for that of a pod which has to go although it frees nothing that is lacking.
const minPart = 1e-3

func (c *covering) isOpen(option Option) bool {
	taken := c.spares[option.victim]
	return taken >= 0 && !c.chosen.Has(option.pod) && (option.Whole || taken < option.victim.spares)
}

func (c *covering) add(option Option) {
	if c.spares == nil {
		c.spares, c.offer.Priority, c.offer.Since = map[*victim]int{}, option.Priority, option.Since
	}
	v, offer := option.victim, &c.offer
	offer.Options, offer.Whole, offer.Priority = append(offer.Options, option), offer.Whole || option.Whole, max(offer.Priority, option.Priority)
	if option.Since.Before(offer.Since) {
		offer.Since = option.Since
	}
	if !option.Whole {
		c.spares[v]++
		offer.Pods++
		c.free(option.pod)
		return
	}
	offer.Pods += float64(len(v.running) - c.spares[v])
	c.spares[v] = -1
	for _, pod := range c.pods {
		if pod.Gang == v.Gang && c.Runs(pod) && !c.chosen.Has(pod) {
			c.free(pod)
		}
	}
}

func (c *covering) free(pod *cluster.Pod) {
	c.chosen.Add(pod)
	for i := range c.lack {
		c.lack[i].Value -= pod.Needs.Requests.Get(c.lack[i].Name)
	}
}

// Spread divides an offer's pods between the members, of those that are missing, that its room could serve.
func (o *Offer) Spread(member events.Resources, missing int) {
	served := float64(missing)
	for _, each := range member {
		var freed int64
		for _, option := range o.Options {
			if option.Whole {
				freed += option.victim.Used.Get(each.Name)
			} else {
				freed += option.pod.Needs.Requests.Get(each.Name)
			}
		}
		// What the victims do not use at all, the nodes have left over.
		if freed > 0 && each.Name != corev1.ResourcePods {
			served = min(served, float64(freed/each.Value))
		}
	}
	o.Pods /= max(1, served)
}
