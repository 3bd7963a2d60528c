package line

import "github.com/tidwall/btree"

// Demand sums up the gangs that wait for one thing, such as a queue's GPUs, so
// that an amount too small for any of them is known for that without a look at each.
type Demand struct {
	// needs counts the gangs by how much they need, and by queue.
	needs btree.Map[int64, map[string]int]
}

// Count adds a gang of a queue that needs so much, or with a sign of -1 takes it out.
func (d *Demand) Count(queue string, need int64, sign int) {
	queues, known := d.needs.Get(need)
	if !known {
		queues = map[string]int{}
		d.needs.Set(need, queues)
	}
	if queues[queue] += sign; queues[queue] == 0 {
		delete(queues, queue)
	}
	if len(queues) == 0 {
		d.needs.Delete(need)
	}
}

// Empty reports whether no gang waits.
func (d *Demand) Empty() bool { return d.needs.Len() == 0 }

// Queues calls visit for the queues of the gangs that an amount is enough for, in no order and maybe more than once.
func (d *Demand) Queues(amount int64, visit func(queue string)) {
	d.needs.Scan(func(need int64, queues map[string]int) bool {
		if need > amount {
			return false
		}
		for queue := range queues {
			visit(queue)
		}
		return true
	})
}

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
