package allocator

import (
	"math"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/line"
	"github.com/muster-scheduler/muster/shared/quota"
)

// place is a gang's place in the allocator's line.
type place = line.Place[waiter]

// waiter is what is known of a gang between its turns.
type waiter struct {
	// awake is set while a gang is owed a turn whatever room there is.
	awake bool
	// spare is set once it has its minimum, and behind while a queue that goes strictly in order keeps it back.
	spare, behind bool
	// wants are the pools that it waits for more of.
	wants []want
	// lack is set if it waits for nodes or for quota.
	lack *lack
	// deadline is the longest that its waiting pods can run, if all have a limit.
	deadline time.Duration
	// preempting is set while it has victims, and foreseeing while it plans a reservation without any.
	preempting, foreseeing bool
	// entitled lists, during a turn, the reservations that give way to its queue's share.
	entitled []*reservation
	// use orders the elastic gangs of one priority.
	use float64

	lastTurn time.Time
	// foresight and evictions are its last plans for a reservation and for an eviction, if they failed.
	foresight, evictions failedPlan
	// ripens is when time alone may let it evict.
	ripens time.Time
}

// stirred reports whether something that the gang waits for has grown.
func (w *waiter) stirred() bool {
	for _, x := range w.wants {
		if x.stirred {
			return true
		}
	}
	return false
}

// lack is what kept a gang from being placed.
type lack struct {
	// least is the least that it takes.
	least events.Resources
	// limit is set if quota stopped it, and not the nodes.
	limit quota.Limit
}

// nowOver reports whether a gang that lacked nodes has since come to lack quota, so that more nodes would not help it.
func (l *lack) nowOver(ceilings []quota.Ceiling) bool {
	return l != nil && l.limit.Queue == "" && slices.ContainsFunc(ceilings, func(c quota.Ceiling) bool { return l.least.Get(c.Resource) > c.Left })
}

// waitingRoom knows what each gang waits for, so that a change wakes only the gangs that it could help.
type waitingRoom struct {
	state  *cluster.State
	fleet  *placement.Fleet
	line   *line.Line[waiter]
	alarms core.Alarms[*cluster.Gang]
	pools
	// priorities counts the places by priority.
	priorities map[int32]int

	// holders are woken by any change to the node of their hold, which may have lost its room.
	holders cluster.Index[string, *cluster.Gang]
	// watched is the reverse of holders.
	watched map[*cluster.Gang][]string
	// onPeers are woken by the pods that concern them, and onCatalogue by any edit to claims, devices or the network.
	onPeers     map[*cluster.Gang]func(*placement.Occupant) bool
	onCatalogue cluster.Set[*cluster.Gang]

	// partial gangs take room and lack their minimum. They are woken as soon as any of their pools grows, to go before the rest.
	partial cluster.Set[*place]

	// shaken gangs are woken in the next round. changedNodes and newPolicy, too, gather the news until then.
	shaken       cluster.Set[*cluster.Gang]
	changedNodes cluster.Set[string]
	newPolicy    bool
	// vacancy is set when a gang that could not reserve room may be able to now.
	vacancy bool
	// review sees to what may have changed a gang's reason, or what it may reserve or evict.
	review line.Review
	// reviewing is set for the round of a review, and newNodes if a node has come, gone or been edited since the last.
	reviewing, newNodes bool
}

func newWaitingRoom(state *cluster.State, fleet *placement.Fleet) *waitingRoom {
	return &waitingRoom{
		state: state, fleet: fleet, line: line.New[waiter](), pools: newPools(state, fleet), priorities: map[int32]int{},
		holders: cluster.Index[string, *cluster.Gang]{}, watched: map[*cluster.Gang][]string{},
		onPeers: map[*cluster.Gang]func(*placement.Occupant) bool{},
	}
}

// join gives a gang its place, or leaves it the one that it has.
func (w *waitingRoom) join(gang *cluster.Gang) *place {
	ticket, old := line.NewTicket(w.state, gang), w.line.Of(gang)
	if old != nil && old.Ticket == ticket {
		return old
	}
	w.leave(gang)
	w.vacancy = w.vacancy || (len(w.priorities) > 0 && ticket.Priority < w.lowest())
	w.priorities[ticket.Priority]++
	return w.line.Join(ticket)
}

func (w *waitingRoom) leave(gang *cluster.Gang) {
	if p := w.line.Of(gang); p != nil {
		if w.priorities[p.Priority]--; w.priorities[p.Priority] == 0 {
			delete(w.priorities, p.Priority)
		}
		delete(w.partial, p)
		w.line.Leave(gang)
	}
}

func (w *waitingRoom) markPartial(p *place, partial bool) {
	if p == nil {
		return
	}
	if partial {
		w.partial.Add(p)
	} else {
		delete(w.partial, p)
	}
}

// lowest is the lowest priority in the line, or the highest that there can be if that is empty.
func (w *waitingRoom) lowest() int32 {
	lowest := int32(math.MaxInt32)
	for priority := range w.priorities {
		lowest = min(lowest, priority)
	}
	return lowest
}

func (w *waitingRoom) awaitPeers(gang *cluster.Gang, concerns func(*placement.Occupant) bool) {
	earlier := w.onPeers[gang]
	w.onPeers[gang] = func(o *placement.Occupant) bool { return concerns(o) || (earlier != nil && earlier(o)) }
}

func (w *waitingRoom) watchHold(gang *cluster.Gang, node string) {
	w.holders.Add(node, gang)
	w.watched[gang] = append(w.watched[gang], node)
}

// forget ends all that a gang waits for. Each turn starts with it, and says anew.
func (w *waitingRoom) forget(gang *cluster.Gang) {
	w.alarms.Clear(gang)
	delete(w.onPeers, gang)
	delete(w.onCatalogue, gang)
	for _, node := range w.watched[gang] {
		w.holders.Remove(node, gang)
	}
	delete(w.watched, gang)
	if p := w.line.Of(gang); p != nil {
		w.unsubscribe(p)
		p.Note.lack, p.Note.behind, p.Note.lastTurn = nil, false, w.state.Now
	}
}

func (w *waitingRoom) observe(changes *cluster.Changes) {
	w.pools.observe(changes)
	for node := range changes.Nodes {
		w.shaken.AddAll(w.holders[node.Name])
		w.changedNodes.Add(node.Name)
	}
	if len(changes.Edits) > 0 {
		w.shakePeers() // a namespace may have new labels
	}
	if len(changes.Edits) > 0 || changes.NodeFacts { // the network's domains are made of nodes
		w.shaken.AddAll(w.onCatalogue)
	}
	w.newPolicy = w.newPolicy || changes.QueuePolicy || changes.Priorities
	if len(changes.Nodes)+len(changes.Queues)+len(changes.Edits)+len(changes.Reserved) > 0 && len(w.priorities) > 0 {
		w.newNodes = w.newNodes || changes.NodeFacts
		w.reviewSoon()
	}
}

func (w *waitingRoom) reviewSoon() {
	if len(w.priorities) > 0 {
		w.review.Soon(w.state.Now)
	}
}

func (w *waitingRoom) shakePeers() {
	for gang := range w.onPeers {
		w.shaken.Add(gang)
	}
}

// quiet reports whether a round with no woken gang would have nothing to do.
func (w *waitingRoom) quiet() bool {
	return !w.vacancy && !w.reviewing && len(w.shaken)+len(w.stirred)+len(w.freedNodes)+len(w.freedQueues) == 0
}

func (w *waitingRoom) deadline() time.Time {
	if !w.quiet() {
		return w.state.Now
	}
	return core.Earlier(w.alarms.Next(), w.review.At())
}

// woken returns the gangs that are worth a turn whatever room there is, and stirs the pools that have more.
func (w *waitingRoom) woken() cluster.Set[*cluster.Gang] {
	if w.reviewing = w.review.Due(w.state.Now); w.reviewing {
		w.review.Done()
		w.recount()
	}
	woken := w.alarms.Ring(w.state.Now)
	woken.AddAll(w.shaken)
	if w.newPolicy {
		for p := range w.line.All() {
			woken.Add(p.Gang)
		}
	}
	stirred := w.fleet.Census.Stirred()
	for gang, concerns := range w.onPeers {
		if slices.ContainsFunc(stirred, concerns) {
			woken.Add(gang)
		}
	}
	w.shaken, w.newPolicy = nil, false
	w.stir()
	for p := range w.partial {
		if p.Note.stirred() {
			woken.Add(p.Gang)
		}
	}
	return woken
}

// recount sets a turn for each gang whose reason may be out of date: at once if nodes were edited, and else when its counts are due.
func (w *waitingRoom) recount() {
	ledger := quota.NewLedger(w.state)
	for queue := range w.line.Queues() {
		ceilings, _ := ledger.Ceilings(queue)
		for _, p := range w.line.In(queue) {
			outdated := slices.ContainsFunc(p.Note.wants, func(x want) bool { return x.probe != nil && (x.outdated || w.newNodes) })
			switch {
			case p.Gang.Wait == nil:
			case outdated && w.newNodes:
				w.alarms.Set(p.Gang, w.state.Now)
			case outdated || p.Note.lack.nowOver(ceilings):
				w.alarms.Set(p.Gang, recountDue(p.Gang.Wait.Since, p.Note.lastTurn))
			}
		}
	}
	for _, pool := range w.byKey {
		pool.outdated = false
	}
	w.newNodes = false
}
