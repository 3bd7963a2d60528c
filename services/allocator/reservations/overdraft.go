package reservations

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/quota"
)

// A gang that is larger than its queue's share can start only if the queue idles more than that for a while, and a
// pod that will end soon looks like one that never will. So a queue gets an overdraft. If that lapses, the pods in the
// way are no longer waited for. Once they have ended, and so have proved to be just long, the next overdraft is longer.
const (
	// An overdraft lapses when it has come no closer for sharePatience if it idles more than the queue's share, and else for poolPatience.
	sharePatience = time.Hour
	poolPatience  = 12 * time.Hour
	// It also lapses after stretch times that in all. Each of the first maxLapses multiplies the patience by as much.
	stretch, maxLapses = 4, 2
	// The pause after a lapse is pauseFactor times as long as the overdraft was, up to lapsePause.
	pauseFactor = 2
	// maxOutlasting bounds the pods that an account remembers.
	maxOutlasting = 256
)

// idler is the reservation that idles the most in a queue which idles too much, and the patience that this deserves.
type idler struct {
	*Reservation
	part     float64
	patience time.Duration
}

// Audit brings the queues' overdrafts up to date. It returns those to record, and when time alone next changes one.
func (t *Table) Audit() (decisions []events.Event, next time.Time) {
	idlers := t.idlers()
	queues := slices.AppendSeq(slices.Collect(maps.Keys(idlers)), maps.Keys(t.state.Overdrafts))
	slices.Sort(queues)
	for _, queue := range slices.Compact(queues) {
		old := ptr.Deref(t.state.Overdrafts[queue], events.Overdraft{Queue: queue})
		account := old
		if len(t.outlastedBy(&old)) == 0 {
			account.Outlasting = nil // the end of just some is not worth a record
		}
		next = core.Earlier(next, t.follow(&account, idlers[queue]))
		if t.state.Now.Before(account.PausedUntil) {
			next = core.Earlier(next, account.PausedUntil)
		}
		if !events.Same(&old, &account) {
			decisions = append(decisions, &account)
		}
	}
	return decisions, next
}

// Lapses returns when each reservation ends, or is cut to its queue's share, if it comes no closer. A preemptor's does neither.
func (t *Table) Lapses() map[*cluster.Gang]time.Time {
	lapses := map[*cluster.Gang]time.Time{}
	for gang, res := range t.of {
		if !res.Preempting {
			lapses[gang] = res.Gained.Add(lapseAfter)
		}
	}
	for queue, worst := range t.idlers() {
		account := ptr.Deref(t.state.Overdrafts[queue], events.Overdraft{Queue: queue})
		if due := t.follow(&account, worst); account.Open() {
			lapses[worst.Gang] = core.Earlier(lapses[worst.Gang], due)
		}
	}
	return lapses
}

// follow carries an account forward, and returns when it is next due. The idler may be the zero value.
func (t *Table) follow(account *events.Overdraft, worst idler) (due time.Time) {
	now := t.state.Now
	if t.hasStarted(account.For) {
		*account = events.Overdraft{Queue: account.Queue, PausedUntil: account.PausedUntil, Outlasting: account.Outlasting}
	}
	if worst.Reservation != nil {
		if !account.Open() {
			account.Since, account.Until = now.Add(-account.Until.Sub(account.Since)), time.Time{}
		}
		account.For = worst.Group
		if due = lapseOf(account, worst); now.Before(due) {
			return due
		}
		*account = events.Overdraft{
			Queue: account.Queue, Lapses: min(account.Lapses+1, maxLapses), Outlasting: t.inTheWay(account, worst.Reservation),
			PausedUntil: now.Add(min(pauseFactor*now.Sub(account.Since), lapsePause)),
		}
	} else if account.Open() {
		account.Until = now
	}
	if len(account.Outlasting) > 0 {
		return time.Time{}
	}
	if due = slices.MaxFunc([]time.Time{account.Until, account.PausedUntil}, time.Time.Compare).Add(lapsePause); now.Before(due) {
		return due
	}
	*account = events.Overdraft{Queue: account.Queue}
	return time.Time{}
}

func (t *Table) hasStarted(group events.Object) bool {
	gang := t.state.Gangs[group.Key()]
	return gang != nil && gang.Group != nil && gang.Group.UID == group.UID && t.of[gang] == nil && !gang.LostItsHolds() &&
		len(gang.Used) > 0 && gang.Lacking(cluster.Tally.PlacedOrAssigned).Met()
}

func lapseOf(account *events.Overdraft, worst idler) time.Time {
	patience := worst.patience
	for range account.Lapses {
		patience *= stretch
	}
	moved := slices.MaxFunc([]time.Time{account.Since, worst.Gained}, time.Time.Compare)
	return core.Earlier(moved.Add(patience), account.Since.Add(min(stretch*patience, lapseAfter)))
}

// idlers returns one for each queue that idles too much.
func (t *Table) idlers() map[string]idler {
	idlers := map[string]idler{}
	for _, res := range t.of {
		// Quota of the gang's own queue is kept from no other.
		if !res.starves() || res.Limit == res.Queue || res.Gang.Group == nil || !t.matured(&res.Ticket) || len(t.idleOf(res)) == 0 {
			continue
		}
		pool, idle := t.snapshot.Pool(res.Gang), t.sumBeside(res, t.idleOf)
		next := idler{res, quota.Dominant(t.idleOf(res), pool.Capacity()), sharePatience}
		if t.isPaused(res.Queue) || pool.Shares.Admits(t.state.Queues[res.Queue], nil, t.wantedByOthers(res, idle)) {
			if next.patience = poolPatience; quota.Dominant(idle, pool.Capacity()) <= mostIdle {
				continue
			}
		}
		if old, has := idlers[res.Queue]; !has || cmp.Or(cmp.Compare(next.patience, old.patience), cmp.Compare(old.part, next.part), res.Compare(&old.Ticket)) < 0 {
			idlers[res.Queue] = next
		}
	}
	return idlers
}

// inTheWay adds to an account's outlasting pods those that a reservation has waited for throughout. It keeps the oldest.
func (t *Table) inTheWay(account *events.Overdraft, res *Reservation) (uids []types.UID) {
	var pods cluster.Set[*cluster.Pod]
	pods.Add(t.outlastedBy(account)...)
	add := func(members []*cluster.Pod, name corev1.ResourceName) {
		for _, pod := range members {
			if t.running(pod.UID) != nil && pod.Gang != res.Gang && !pod.Since.After(account.Since) && pod.Needs.Requests.Get(name) > 0 {
				pods.Add(pod)
			}
		}
	}
	if c, binds := t.ceilingOf(res); binds {
		add(cluster.Where(slices.Values(t.state.Queues[c.Queue].Members()), func(pod *cluster.Pod) bool { return t.snapshot.Counts(c, pod) }), c.Resource)
	}
	for name, amounts := range res.room.ByNode {
		for _, a := range amounts {
			if node := t.state.ExistingNode(name); node != nil && node.Allocatable.Get(a.Name)-node.Used.Get(a.Name) < a.Value {
				add(node.Members, a.Name)
			}
		}
	}
	oldestFirst := slices.SortedFunc(maps.Keys(pods), func(a, b *cluster.Pod) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.UID, b.UID)) })
	for _, pod := range oldestFirst[:min(len(pods), maxOutlasting)] {
		uids = append(uids, pod.UID)
	}
	return uids
}

// outlastedBy returns the pods of an account, which may be nil, that still run.
func (t *Table) outlastedBy(account *events.Overdraft) (pods []*cluster.Pod) {
	for i := 0; account != nil && i < len(account.Outlasting); i++ {
		if pod := t.running(account.Outlasting[i]); pod != nil {
			pods = append(pods, pod)
		}
	}
	return pods
}

// running returns a bound pod that is expected to end, or nil.
func (t *Table) running(uid types.UID) *cluster.Pod {
	if pod := t.state.Pods[uid]; pod != nil && pod.Stage == cluster.Bound && !pod.Stays() {
		return pod
	}
	return nil
}

// outlastingEnded reports whether a change has ended a pod that some queue had ceased to wait for.
func (t *Table) outlastingEnded(changes *cluster.Changes) (ended bool) {
	for pod := range changes.Pods {
		ended = ended || (t.givenUp.Has(pod.UID) && pod.Stage != cluster.Bound)
	}
	if changes.Overdrafts {
		t.listGivenUp()
	}
	return ended
}

func (t *Table) listGivenUp() {
	t.givenUp = nil
	for _, account := range t.state.Overdrafts {
		t.givenUp.Add(account.Outlasting...)
	}
}
