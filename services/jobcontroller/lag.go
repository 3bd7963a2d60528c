package jobcontroller

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
)

// maxLag is how long a quota's use is given to catch up with the pods.
const maxLag = time.Second

// lag is the cost of new pods that the quotas' facts do not count yet, and which must not be given out twice.
// It is not in the log: without it a job may be granted in vain, and then gives its pods back.
type lag struct {
	// balance rises with new pods and falls as the quotas' use rises, in whichever order those are seen.
	balance usage
	since   time.Time
	// used is the quotas' use when it was last seen, if it was.
	used *usage
}

func (l *lag) seePods(old, now *demand) {
	if old == nil {
		return
	}
	for _, s := range now.shares {
		if at := slices.IndexFunc(old.shares, func(was *share) bool { return was.Name == s.Name }); at >= 0 && s.have() > old.shares[at].have() {
			l.balance = l.balance.Plus(s.cost, s.have()-old.shares[at].have())
		}
	}
}

// uncounted takes the quotas' present use.
func (l *lag) uncounted(used usage, c *clock) usage {
	if l.used != nil {
		l.balance = l.balance.Plus(positive(used.Plus(*l.used, -1)), -1)
	}
	if l.used = &used; l.since.IsZero() {
		l.since = c.now
	}
	if len(l.balance) == 0 || c.reached(l.since.Add(maxLag)) {
		l.balance, l.since = nil, time.Time{}
	}
	return positive(l.balance)
}

func positive(u usage) usage {
	return slices.DeleteFunc(slices.Clone(u), func(amount events.Amount) bool { return amount.Value < 0 })
}
