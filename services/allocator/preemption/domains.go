package preemption

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/victims"
)

// isTooSmall reports whether a domain could not hold the gang, which takes at least so much, even if it were empty.
func (s *search) isTooSmall(domain *placement.Domain, least events.Resources) bool {
	s.looks += len(domain.Nodes)
	for i, want := range s.wants {
		for j := 0; j < len(domain.Nodes) && want.Count > 0; j++ {
			if s.probes[i].Suits(domain.Nodes[j]) {
				want.Count -= s.probes[i].Capacity(domain.Nodes[j])
			}
		}
		if want.Count > 0 {
			return true
		}
	}
	return !domain.CouldHold(least)
}

// quote is a guess, from its nodes' first bids, of what it costs to make room in one domain.
type quote struct {
	*market
	victims.Cost
}

// quotes returns the domains that might come to hold so many more of a buyer's pods as missing says, the cheapest first.
func (s *search) quotes(b *buyer, domains []*placement.Domain, missing func(supply int) int) (quotes []quote) {
	for _, domain := range domains {
		lack := missing(s.supply(b, domain))
		q := quote{market: s.newMarket(b, domain, max(1, lack))}
		slices.SortFunc(q.bids, bid.compare) // which is a heap too
		// Each node's later bids are taken to be like its first.
		for _, each := range q.bids {
			if lack <= 0 {
				break
			}
			pods := min(lack, b.atMost(b.probe.Capacity(each.node))-s.room(b, each.node))
			each.Pods *= float64(pods)
			q.Cost, lack = q.Plus(each.Cost), lack-pods
		}
		if lack <= 0 {
			quotes = append(quotes, q)
		}
	}
	slices.SortStableFunc(quotes, func(x, y quote) int { return x.Compare(y.Cost) })
	return quotes
}

// chooseDomain plans in one domain after another, the most promising first. Once there is a plan, it goes on only while the search is cheap.
// A try looks at the whole cluster, so only so many may fail.
func (s *search) chooseDomain() {
	defer func() { s.problem.Domain = nil }()
	most := slices.MaxFunc(s.wants, func(a, b placement.Want) int { return cmp.Compare(a.Count, b.Count) })
	b := s.newBuyer(most.Template)
	// Subgroups with topologies of their own each need their room in a part of the domain.
	inParties := most.Subgroup != nil && most.Subgroup.Policy.Reach != nil
	if inParties {
		b.Allows = nil
	}
	quotes := s.quotes(b, s.domains, func(supply int) int { return most.Count - supply })
	limit, mostInVain := s.spent()+improveLooks, max(findLooks, s.inVain+improveLooks)
	othersMightFit := s.mightHoldAllBut(most.Template)
	for _, q := range quotes {
		if (s.best != nil && s.spent() > limit) || s.inVain > mostInVain {
			return
		}
		if !othersMightFit(q.domain) {
			continue
		}
		s.problem.Domain = q.domain
		s.attempt(func() bool {
			if inParties {
				return s.gather(s.try())
			}
			s.markets[most.Template] = q.market
			// Counting rules most domains out, and is much cheaper than a try.
			return s.fill(q.market, most.Count) && s.gather(s.try())
		})
	}
}

// mightHoldAllBut returns a test of whether a domain has a quote for each shape but a member's.
func (s *search) mightHoldAllBut(member *events.Template) func(*placement.Domain) bool {
	var buyers []*buyer
	var counts []int
	for _, want := range s.wants {
		if want.Template != member && want.Count > 0 {
			b := s.newBuyer(want.Template)
			b.Allows = nil // the other members may be what its affinity asks for
			buyers, counts = append(buyers, b), append(counts, want.Count)
		}
	}
	return func(domain *placement.Domain) bool {
		for i, b := range buyers {
			if s.quotes(b, []*placement.Domain{domain}, func(supply int) int { return counts[i] - supply }) == nil {
				return false
			}
		}
		return true
	}
}

// fill buys until a market's domain could take so many pods, and reports whether it then can.
func (s *search) fill(m *market, pods int) bool {
	for {
		missing := pods - s.supply(m.buyer, m.domain)
		if missing <= 0 || len(m.bids) == 0 {
			return missing <= 0
		}
		s.buy(m, missing)
	}
}

// freeParties makes room for so many more members that go in parties, each in one domain, as subgroups do. It reports whether it made any.
func (s *search) freeParties(b *buyer, missing int) (made bool) {
	domains := b.Domains
	if within := s.problem.Domain; within != nil {
		domains = slices.DeleteFunc(domains, func(d *placement.Domain) bool { return !slices.ContainsFunc(d.Nodes, within.Has) })
	}
	for _, q := range s.quotes(b, domains, func(supply int) int { return b.Party - supply%b.Party }) {
		if missing <= 0 {
			break
		}
		before := len(s.picker.Taken())
		if s.fill(q.market, (s.supply(b, q.domain)/b.Party+1)*b.Party) {
			made, missing = true, missing-b.Party
		} else {
			s.giveBack(before)
			s.picker.ForgetRefusals()
		}
	}
	return made
}
