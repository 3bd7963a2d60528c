package line

import (
	"iter"
	"maps"

	"github.com/tidwall/btree"
)

// Demand sums up the gangs that wait for one thing, such as a queue's GPUs, so
// that an amount too small for any of them is known for that without a look at each.
type Demand struct {
	queues map[string]int
	needs  btree.Map[int64, int]
}

// Count adds a gang of a queue that needs so much, or with a sign of -1 takes it out.
func (d *Demand) Count(queue string, need int64, sign int) {
	if d.queues == nil {
		d.queues = map[string]int{}
	}
	if d.queues[queue] += sign; d.queues[queue] == 0 {
		delete(d.queues, queue)
	}
	if gangs, _ := d.needs.Get(need); gangs+sign == 0 {
		d.needs.Delete(need)
	} else {
		d.needs.Set(need, gangs+sign)
	}
}

// Empty reports whether no gang waits.
func (d *Demand) Empty() bool { return len(d.queues) == 0 }

// Queues yields the queues of the gangs, in no order.
func (d *Demand) Queues() iter.Seq[string] { return maps.Keys(d.queues) }

// Least is the smallest need.
func (d *Demand) Least() int64 {
	need, _, _ := d.needs.Min()
	return need
}

// Most is the largest need.
func (d *Demand) Most() int64 {
	need, _, _ := d.needs.Max()
	return need
}
