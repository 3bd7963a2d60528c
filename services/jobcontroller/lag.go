package jobcontroller

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
)

const (
	// maxLag is how long a quota's use is given to agree with the pods.
	maxLag = 2 * time.Second
	// recountPeriod is that of the quota controller. If the use is still below the cost of the line's own pods by then, the cost is wrong.
	recountPeriod = 5 * time.Minute
)

// lag keeps quota from being given out twice. A quota's use can be too low: its watch may be behind
// that of the pods, and the quota controller overwrites it with a count that lacks the newest ones.
// Only belowSince is in the log. Without the rest a job may be granted in vain, and then gives its pods back.
type lag struct {
	// others is the use by pods of no job in the line, if known. It has seemed otherwise since since.
	others usage
	known  bool
	since  time.Time
	// belowSince is set while that use seems to be below zero. The first Ration of the line carries it to the next core.
	belowSince time.Time
}

// use takes the quotas' use and the cost of the line's own pods, and returns the use to go by.
func (l *lag) use(used, own usage, c *clock) usage {
	others := used.Plus(own, -1)
	if l.since.IsZero() {
		l.since = c.now
	}
	if !l.known || slices.Equal(others, l.others) || c.reached(l.since.Add(maxLag)) {
		l.others, l.known, l.since = others, true, time.Time{}
	}
	least := l.others
	if !slices.ContainsFunc(least, isNegative) {
		l.belowSince = time.Time{}
	} else if l.belowSince = cmp.Or(l.belowSince, c.now); !c.reached(l.belowSince.Add(recountPeriod)) {
		least = slices.DeleteFunc(slices.Clone(least), isNegative)
	}
	return used.Plus(slices.DeleteFunc(least.Plus(others, -1), isNegative), 1)
}

func isNegative(amount events.Amount) bool { return amount.Value < 0 }
