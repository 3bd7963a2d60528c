package reservations

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// View is what keeps room on nodes from some gang. It holds until the table changes or the cycle ends. The zero value has nothing.
type View struct {
	// reservations has a bit for each that is on nodes, and nominations counts those of other schedulers.
	reservations uint64
	nominations  int
}

// ViewOf returns what binds a contender. A nomination does whatever its purpose, or the other scheduler would evict again.
func (t *Table) ViewOf(c *Contender) (view View) {
	view.nominations = t.snapshot.Nominations(c.Gang)
	for i, res := range t.onNodes {
		if t.binds(res, c) {
			view.reservations |= 1 << i
		}
	}
	return view
}

// Show makes the snapshot count just a view's room as taken.
func (t *Table) Show(view View) {
	var shown []*snapshot.Reserved
	for i, res := range t.onNodes {
		if view.reservations&(1<<i) != 0 {
			shown = append(shown, &res.room)
		}
	}
	t.snapshot.Show(shown)
	t.snapshot.ShowNominations(view.nominations)
}

// KeptQuota returns how much of a limit is kept from a contender, and one of the gangs that keep it.
func (t *Table) KeptQuota(c *Contender, limit quota.Limit) (kept int64, keeper *cluster.Gang) {
	for _, res := range t.byQueue[limit.Queue] {
		if amount := t.keeps(res, limit); amount > 0 && t.binds(res, c) {
			kept, keeper = kept+amount, res.Gang
		}
	}
	return kept, keeper
}

// Gauge measures the room for one shape in any view. It remembers its answers for one version of the table.
type Gauge struct {
	*placement.Probe
	// Caps are the limits that cover only some of the shape's nodes.
	Caps     []quota.Limit
	version  int
	supplies []supply
	// rivals are the starving gangs that have reserved nodes which suit the shape.
	rivals []*Reservation
	// size is that of all those nodes, and reserved what each rival has of them. They are worked out when first needed.
	size     events.Resources
	reserved map[*Reservation]events.Resources
}

type supply struct {
	view View
	pods int64
}

// Supply is how many pods of a shape, up to a limit, the nodes could take in a view. It may change what is shown.
func (t *Table) Supply(g *Gauge, view View, limit func() int) int64 {
	t.refresh(g)
	for _, known := range g.supplies {
		if known.view == view {
			return known.pods
		}
	}
	t.Show(view)
	pods := int64(g.Supply(limit(), t.capsIn(g, view)...))
	g.supplies = append(g.supplies, supply{view, pods})
	return pods
}

func (t *Table) refresh(g *Gauge) {
	if g.version == t.Version() {
		return
	}
	g.version, g.supplies, g.rivals = t.Version(), g.supplies[:0], g.rivals[:0]
	g.size, g.reserved = nil, nil
	for _, res := range t.onNodes {
		if res.starves() && g.Suits(res.awaited) {
			g.rivals = append(g.rivals, res)
		}
	}
}

func (g *Gauge) sizeOfNodes() events.Resources {
	if g.size == nil {
		g.size = g.Size()
	}
	return g.size
}

func (g *Gauge) reservedBy(res *Reservation) events.Resources {
	sum, known := g.reserved[res]
	if known {
		return sum
	}
	for node, amounts := range res.room.ByNode {
		if g.Suits(node) {
			sum = sum.Plus(amounts, 1)
		}
	}
	if g.reserved == nil {
		g.reserved = map[*Reservation]events.Resources{}
	}
	g.reserved[res] = sum
	return sum
}
