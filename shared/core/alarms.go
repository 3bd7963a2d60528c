package core

import (
	"time"

	"github.com/tidwall/btree"

	"github.com/muster-scheduler/muster/shared/cluster"
)

// Alarms holds at most one wake-up time for each item.
type Alarms[T comparable] struct {
	of     map[T]int64
	byTime btree.Map[int64, cluster.Set[T]]
}

// Set asks for a wake-up at a time, unless an earlier one is already set.
func (a *Alarms[T]) Set(item T, at time.Time) {
	when := int64(at.Sub(time.Unix(0, 0))) // this stops at the year 2262, where UnixNano would wrap round to the past
	if old, set := a.of[item]; set && old <= when {
		return
	}
	a.Clear(item)
	if a.of == nil {
		a.of = map[T]int64{}
	}
	a.of[item] = when
	items, _ := a.byTime.Get(when)
	items.Add(item)
	a.byTime.Set(when, items)
}

// Clear drops an item's wake-up.
func (a *Alarms[T]) Clear(item T) {
	when, set := a.of[item]
	if !set {
		return
	}
	delete(a.of, item)
	items, _ := a.byTime.Get(when)
	if delete(items, item); len(items) == 0 {
		a.byTime.Delete(when)
	}
}

// Next is the earliest wake-up, or zero.
func (a *Alarms[T]) Next() time.Time {
	if when, _, exists := a.byTime.Min(); exists {
		return time.Unix(0, when).UTC()
	}
	return time.Time{}
}

// Earlier returns the first of two deadlines, where zero means none.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Ring removes and returns the items whose time has come.
func (a *Alarms[T]) Ring(now time.Time) (due cluster.Set[T]) {
	for a.byTime.Len() > 0 && !a.Next().After(now) {
		_, items, _ := a.byTime.PopMin()
		for item := range items {
			delete(a.of, item)
			due.Add(item)
		}
	}
	return due
}
