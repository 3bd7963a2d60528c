package actions

import "time"

// burst tells a backlog of binds that is being worked off from one that hangs.
type burst struct {
	backlog int
	// mark is the backlog when it had last moved by a whole pool's worth.
	mark  int
	moved time.Time
}

func (b *burst) observe(backlog int) {
	b.backlog = backlog
	if max(backlog-b.mark, b.mark-backlog) >= urgentSlots {
		b.mark, b.moved = backlog, time.Now()
	}
}

func (b *burst) isOn() bool { return b.backlog > urgentSlots && time.Since(b.moved) < slowAfter }
