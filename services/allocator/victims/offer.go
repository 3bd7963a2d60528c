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
	exposure exposure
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
	case c.exposure != other.exposure:
		return cmp.Compare(c.exposure, other.exposure)
	case c.Whole != other.Whole && other.Whole:
		return -1
	case c.Whole != other.Whole:
		return 1
	}
	if c.Priority != other.Priority || c.Pods != other.Pods {
		return cmp.Or(cmp.Compare(c.Priority, other.Priority), cmp.Compare(c.Pods, other.Pods))
	}
	return other.Since.Compare(c.Since)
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
		part := c.part(pod.Needs.Requests)
		if (!repels && part == 0) || !p.Runs(pod) {
			continue
		}
		before := len(options)
		options = c.appendOptions(options, pod, max(part, minPart))
		blocked = blocked || (repels && len(options) == before)
	}
	p.scratch = options
	if blocked || len(options) == 0 {
		return Offer{}, false
	}
	p.shortfall = append(p.shortfall[:0], lack...)
	c.lack, p.offers = p.shortfall, p.offers+1
	// Mostly the cheapest option is enough, which saves the sort.
	if must == nil {
		c.add(slices.MinFunc(options, compareOptions))
		if c.covered() {
			return c.offer, true
		}
	}
	slices.SortFunc(options, compareOptions)
	for _, option := range options {
		if c.isOpen(option) && (c.part(option.pod.Needs.Requests) > 0 || (must != nil && must(option.pod))) {
			c.add(option)
		}
	}
	return c.offer, c.covered()
}

// compareOptions takes, of equals, the member that its gang values least and placed last.
func compareOptions(a, b Option) int {
	if order := a.Compare(b.Cost); order != 0 {
		return order
	}
	if order := cmp.Or(cmp.Compare(a.pod.Rank, b.pod.Rank), len(b.pod.Name)-len(a.pod.Name)); order != 0 {
		return order
	}
	if order := strings.Compare(b.pod.Name, a.pod.Name); order != 0 {
		return order
	}
	return cmp.Compare(a.pod.UID, b.pod.UID)
}

// covering is an offer in the making.
type covering struct {
	*Picker
	pods  []*cluster.Pod
	lack  events.Resources
	offer Offer
}

func (c *covering) covered() bool {
	return !slices.ContainsFunc(c.lack, func(a events.Amount) bool { return a.Value > 0 })
}

// offered counts a gang's spare members in the offer, and is negative if it goes whole.
func (c *covering) offered(v *victim) *int {
	if v.offer != c.offers {
		v.offer, v.offered = c.offers, 0
	}
	return &v.offered
}

func (c *covering) has(pod *cluster.Pod) bool {
	return slices.ContainsFunc(c.offer.Options, func(option Option) bool { return option.pod == pod })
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

func (c *covering) appendOptions(options []Option, pod *cluster.Pod, part float64) []Option {
	v := c.victimOf(pod.Gang)
	if v == nil || c.exposureOf(v.rival) == safe {
		return options
	}
	exposure := c.exposureOf(v.rival)
	if v.spares > 0 && !c.WholeOnly && !v.kept.Has(pod) {
		options = append(options, Option{Cost{exposure, false, v.priority, 1 / part, pod.Since}, pod, v})
	}
	if v.breakable {
		// A gang's other pods may make good more of the lack.
		options = append(options, Option{Cost{exposure, true, v.priority, float64(len(v.running)) / max(part, c.part(v.Used)), v.since}, pod, v})
	}
	return options
}

// minPart stands in for that of a pod which has to go although it frees nothing that is lacking.
const minPart = 1e-3

func (c *covering) isOpen(option Option) bool {
	taken := *c.offered(option.victim)
	return taken == 0 || (taken > 0 && (option.Whole || taken < option.victim.spares) && !c.has(option.pod))
}

func (c *covering) add(option Option) {
	v, offer, offered := option.victim, &c.offer, c.offered(option.victim)
	if len(offer.Options) == 0 {
		offer.Priority, offer.Since = option.Priority, option.Since
	}
	offer.Options = append(offer.Options, option)
	offer.Whole = offer.Whole || option.Whole
	offer.Priority = max(offer.Priority, option.Priority)
	offer.exposure = max(offer.exposure, option.exposure)
	if option.Since.Before(offer.Since) {
		offer.Since = option.Since
	}
	if !option.Whole {
		*offered++
		offer.Pods++
		c.free(option.pod)
		return
	}
	offer.Pods += float64(len(v.running) - *offered)
	for _, pod := range c.pods {
		if pod.Gang == v.Gang && c.Runs(pod) && (*offered == 0 || pod == option.pod || !c.has(pod)) {
			c.free(pod)
		}
	}
	*offered = -1
}

func (c *covering) free(pod *cluster.Pod) {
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
