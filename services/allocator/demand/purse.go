package demand

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/quota"
)

// purse is the quota that a deal has yet to give out.
type purse struct {
	ledger   *quota.Ledger
	ceilings map[string][]quota.Ceiling
	given    map[quota.Limit]int64
}

func newPurse(ledger *quota.Ledger) *purse {
	return &purse{ledger: ledger, ceilings: map[string][]quota.Ceiling{}, given: map[quota.Limit]int64{}}
}

// shortage is a limit that has less left than is asked. It leaves out how much, which changes with every pod.
type shortage struct {
	limit             quota.Limit
	capability, asked int64
}

func (s shortage) reason() *events.Reason {
	return quota.Ceiling{Limit: s.limit, Capability: s.capability}.Exceeded(s.asked)
}

func (p *purse) ceilingsOf(queue string) []quota.Ceiling {
	if _, known := p.ceilings[queue]; !known {
		p.ceilings[queue], _ = p.ledger.Ceilings(queue)
	}
	return p.ceilings[queue]
}

// allows returns how many times, up to a count, a queue could take some amounts. If that is fewer, it says what stops the next.
func (p *purse) allows(queue string, amounts events.Resources, count int) (fit int, short shortage) {
	fit = count
	for _, ceiling := range p.ceilingsOf(queue) {
		if each := amounts.Get(ceiling.Resource); each > 0 {
			if times := (ceiling.Left - p.given[ceiling.Limit]) / each; times < int64(fit) {
				fit, short = int(times), shortage{ceiling.Limit, ceiling.Capability, each}
			}
		}
	}
	return fit, short
}

func (p *purse) take(queue string, amounts events.Resources, times int) {
	for _, ceiling := range p.ceilingsOf(queue) {
		p.given[ceiling.Limit] += max(0, amounts.Get(ceiling.Resource)) * int64(times)
	}
}
