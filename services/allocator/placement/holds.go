package placement

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// hold is room on a node that is taken for a member with no pod yet.
type hold struct {
	gang     string
	requests events.Resources
}

// NoteHold says that some of the room which is taken on a node is only held for a gang, so that a failure can name it. A sign of -1 undoes that.
func (f *Fleet) NoteHold(node, gang string, requests events.Resources, sign int) {
	clear(f.failures)
	holds := f.holds[node]
	if sign > 0 {
		holds = append(holds, hold{gang, requests})
	} else if at := slices.IndexFunc(holds, func(h hold) bool { return h.gang == gang && slices.Equal(h.requests, requests) }); at >= 0 {
		holds = slices.Delete(holds, at, at+1)
	}
	if f.holds[node] = holds; len(holds) == 0 {
		delete(f.holds, node)
	}
}

// holderAgainst returns the first of the gangs whose holds keep a batch off a node, or "" if it would not fit without them either.
func (f *Fleet) holderAgainst(b *batch, n *node) (holder string) {
	holds := f.holds[n.fact.Name]
	for i := 0; len(holds) > 0 && i < len(b.demand); i++ {
		d := b.demand[i]
		short, held := d.amount-n.free.at(d.column)-n.reserved.at(d.column), int64(0)
		for _, h := range holds {
			if amount := h.requests.Get(b.Needs.Requests[i].Name); short > 0 && amount > 0 {
				if held += amount; holder == "" || h.gang < holder {
					holder = h.gang
				}
			}
		}
		if held < short {
			return ""
		}
	}
	return holder
}
