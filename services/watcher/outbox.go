package watcher

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const echoDelay = 50 * time.Millisecond

// outbox collects the facts that the log does not have yet. It remembers only a
// digest of each object, and keeps only the latest fact about one that changes fast.
type outbox struct {
	// filled signals that there is something to take, and hurried that it is more than echoes.
	filled, hurried chan struct{}

	mu      sync.Mutex
	digests map[string]map[types.UID]uint64 // by subject
	pending map[types.UID]events.Event
	// lastWords are the facts about bound or disrupted members that went before the log had them.
	// They tell a lost member from one that never ran, and spare a job a retry.
	lastWords []events.Event
	unclaimed unclaimed
	kinds     int
	listed    cluster.Set[string]
	reported  bool // whether Synced has been taken
}

func newOutbox(logged []events.Fact, kinds int) *outbox {
	o := &outbox{
		filled: make(chan struct{}, 1), hurried: make(chan struct{}, 1),
		digests: map[string]map[types.UID]uint64{}, pending: map[types.UID]events.Event{}, kinds: kinds, unclaimed: newUnclaimed(),
	}
	for _, fact := range logged {
		p, _ := measure(fact)
		o.known(fact.Subject())[fact.Identity().UID] = p.digest
	}
	raise(o.hurried) // for Synced
	return o
}

func (o *outbox) known(subject string) map[types.UID]uint64 {
	if o.digests[subject] == nil {
		o.digests[subject] = map[types.UID]uint64{}
	}
	return o.digests[subject]
}

func (o *outbox) put(subject string, uid types.UID, now projection) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.note(subject, uid, now)
	o.signal()
}

// replace records the whole list of one kind.
func (o *outbox) replace(subject string, all map[types.UID]projection) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if subject == events.NativeGroupSubject {
		o.unclaimed.forgetGroups()
	}
	for uid := range o.known(subject) {
		if all[uid].fact == nil {
			o.note(subject, uid, projection{})
		}
	}
	for uid, now := range all {
		o.note(subject, uid, now)
	}
	o.listed.Add(subject)
	o.signal()
}

func (o *outbox) note(subject string, uid types.UID, now projection) {
	known := o.known(subject)
	old, logged := known[uid]
	if subject == events.NativeGroupSubject && !logged && o.unclaimed.withhold(uid, now) {
		return
	}
	if group := o.unclaimed.claim(uid, now.fact); group.fact != nil {
		o.note(events.NativeGroupSubject, group.fact.Identity().UID, group)
	}
	switch {
	case now.fact == nil && logged:
		if pod, is := o.pending[uid].(*events.Pod); is && hasLastWords(pod) {
			o.lastWords = append(o.lastWords, pod)
		}
		delete(known, uid)
		o.pending[uid] = &events.Gone{UID: uid}
	case now.fact != nil && (!logged || now.digest != old):
		known[uid], o.pending[uid] = now.digest, now.fact
	default:
		return
	}
	if !logged || !isEcho(now.fact) {
		raise(o.hurried)
	}
}

func hasLastWords(pod *events.Pod) bool {
	return (pod.Group != "" && pod.Node != "") || (pod.Member != nil && (pod.Member.Disrupted || pod.Mishap.Fault != ""))
}

// isEcho reports whether a change to a known object is that a member has been bound. Its room
// was taken when it was assigned, so no other gang and no launcher waits for this fact.
func isEcho(fact events.Fact) bool {
	pod, is := fact.(*events.Pod)
	return is && pod.Group != "" && pod.Node != "" && pod.Phase == corev1.PodPending && !pod.Deleting
}

func (o *outbox) signal() {
	if len(o.listed) == o.kinds && (len(o.pending) > 0 || !o.reported) {
		raise(o.filled)
	}
}

func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// await returns when it is time to take. Echoes wait a little for company: each message
// costs every NATS server a sync and every service a cycle, and a burst of binds would pay for thousands.
func (o *outbox) await(ctx context.Context) error {
	select {
	case <-o.filled:
	case <-ctx.Done():
	}
	select {
	case <-o.hurried:
	case <-time.After(echoDelay):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// take empties the outbox. The first take is the difference between the log and the cluster, and ends with Synced.
func (o *outbox) take() []events.Event {
	o.mu.Lock()
	pending, taken, first := o.pending, o.lastWords, !o.reported
	o.pending, o.lastWords, o.reported = map[types.UID]events.Event{}, nil, true
	o.mu.Unlock()
	taken = slices.AppendSeq(taken, maps.Values(pending))
	slices.SortFunc(taken, func(a, b events.Event) int {
		return cmp.Or(cmp.Compare(urgency(a), urgency(b)), cmp.Compare(a.Subject(), b.Subject()))
	})
	if first {
		taken = append(taken, &events.Synced{})
	}
	return taken
}

// urgency orders a take. Cores decide after every message, so what can forbid a
// placement comes before the pods that want one, and what frees room comes last.
func urgency(event events.Event) int {
	switch event := event.(type) {
	case *events.Gone:
		return 3
	case *events.Pod:
		if event.Node == "" {
			return 2
		}
		return 1
	}
	return 0
}
