package victims

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Option is one way to be rid of a pod: alone, or with its whole gang.
type Option struct {
	Cost
	pod    *cluster.Pod
	victim *victim
}

// Unit returns the pods that go with an option, if nothing else does.
func (o Option) Unit() []*cluster.Pod {
	if o.Whole {
		return o.victim.running
	}
	return o.victim.companions(o.pod)
}

// Reclaims reports whether the victim is reclaimed from another queue.
func (o Option) Reclaims() bool { return o.victim.rival != nil }

// IsLike reports whether two options are spare members that no rule can tell apart.
func (o Option) IsLike(other Option) bool {
	a, b := o.pod, other.pod
	return o.victim == other.victim && !o.Whole && !other.Whole && o.victim.subgroupOf == nil &&
		a.Node == b.Node && a.Shape == b.Shape && a.Role == b.Role && maps.Equal(a.Labels, b.Labels) &&
		len(a.Volumes)+len(a.Devices)+len(b.Volumes)+len(b.Devices) == 0
}

// Options lists every way to be rid of any of the pods, the cheapest first. A whole gang comes once.
func (p *Picker) Options(pods []*cluster.Pod) (options []Option) {
	p.Looks += len(pods)
	c := covering{Picker: p, lack: p.Amounts}
	for _, pod := range pods {
		if p.Runs(pod) {
			options = c.appendOptions(options, pod, max(c.part(pod.Needs.Requests), minPart))
		}
	}
	slices.SortFunc(options, compareOptions)
	var whole cluster.Set[*victim]
	return slices.DeleteFunc(options, func(o Option) bool {
		again := o.Whole && whole.Has(o.victim)
		if o.Whole {
			whole.Add(o.victim)
		}
		return again
	})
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
	c.survey(v)
	cost := func(whole bool, pods float64, since time.Time, freed events.Resources) Cost {
		return Cost{c.sizeOf(freed), class{c.exposureOf(v.rival), v.priority, whole, pod.SlowToStop || (whole && v.slow)}, pods, since}
	}
	if v.spares > 0 && c.Style != WholeOnly && !v.kept.Has(pod) && !c.refused.Has(choice{v, pod}) {
		options = append(options, Option{cost(false, 1/part, pod.Since, pod.Needs.Requests), pod, v})
	}
	if c.mayBreak(v) && !c.refused.Has(choice{v, nil}) {
		// A gang's other pods may make good more of the lack.
		options = append(options, Option{cost(true, float64(len(v.running))/max(part, c.part(v.Used)), v.since, v.Used), pod, v})
	}
	return options
}

// sizeOf adds up what part some amounts are of each contested one, if the picker is Frugal.
func (p *Picker) sizeOf(amounts events.Resources) (size float64) {
	if p.Style == Frugal {
		for _, a := range p.Amounts {
			size += float64(amounts.Get(a.Name)) / float64(max(1, a.Value))
		}
	}
	return size
}

// minPart stands in for that of a pod which has to go although it frees nothing that is lacking.
const minPart = 1e-3

func (c *covering) isOpen(option Option) bool {
	taken := *c.offered(option.victim)
	return taken == 0 || (taken > 0 && (option.Whole || taken < option.victim.spares) && !c.has(option.pod))
}

func (c *covering) add(option Option) {
	v, offer, offered := option.victim, &c.offer, c.offered(option.victim)
	cost := option.Cost
	if cost.Pods = 1; option.Whole {
		cost.Pods = float64(len(v.running) - *offered)
	}
	offer.Options, offer.Cost = append(offer.Options, option), offer.Plus(cost)
	if !option.Whole {
		*offered++
		c.free(option.pod)
		return
	}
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
	o.Pods, o.size = o.Pods/max(1, served), o.size/max(1, served)
}
