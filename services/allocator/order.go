package allocator

import (
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/line"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Order returns the gangs that have pods waiting, or wait to be admitted, in the
// order in which they would be served if each got what its pods ask for.
func Order(state *cluster.State) (gangs []*cluster.Gang) {
	waiting := line.New[struct{}]()
	for _, gang := range state.Gangs {
		if gang.Group != nil && (gang.Tally[cluster.Waiting] > 0 || (gang.Phase != nil && gang.Phase.Why != nil)) {
			waiting.Join(line.NewTicket(state, gang))
		}
	}
	ledger := quota.NewLedger(state)
	rota := line.NewRota[*listing](quota.NewScales(ledger))
	for queue := range waiting.Queues() {
		rota.Add(state.Queues[queue], &listing{waiting.In(queue)})
	}
	for l := range rota.Turns() {
		next := l.Next()
		ledger.Charge(next.Queue, next.Gang.Asked, 1)
		gangs, l.rest = append(gangs, next.Gang), l.rest[1:]
	}
	return gangs
}

// listing is a desk that serves every place.
type listing struct{ rest []*line.Place[struct{}] }

func (l *listing) Next() *line.Ticket {
	if len(l.rest) == 0 {
		return nil
	}
	return &l.rest[0].Ticket
}
