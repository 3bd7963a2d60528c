package actions

import (
	"cmp"
	"time"

	"github.com/tidwall/btree"
)

// ticket is a place in the line for a slot.
type ticket struct {
	rank int
	// The steps of one action share its arrival. serial tells their tickets apart.
	arrival, serial uint64
	// yieldsUntil is when it stops giving way to more urgent work.
	yieldsUntil time.Time
	// admit is called with the pool's lock held.
	admit func(*slot)
	line  *btree.BTreeG[*ticket]
}

func (t *ticket) before(other *ticket) bool {
	return cmp.Or(cmp.Compare(t.rank, other.rank), cmp.Compare(t.arrival, other.arrival), cmp.Compare(t.serial, other.serial)) < 0
}

// withdraw does nothing to a ticket that no longer waits.
func (t *ticket) withdraw() { t.line.Delete(t) }
