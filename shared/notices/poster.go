package notices

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/muster-scheduler/muster/shared/actions"
)

const (
	// delay keeps a reason that passes at once from being posted.
	delay = 2 * time.Second
	// The pause between two writes of one Event doubles from delay up to maxPause.
	maxPause = time.Minute
	// Recent is how long a poster remembers what has happened or been withdrawn. Anything older is not worth posting.
	Recent = 5 * time.Minute
	// eventLifetime is the API server's default. A notice that is given again after that is posted again.
	eventLifetime = time.Hour
	// renewPeriod is how often a Renewed notice's Event is looked at. It is written when half its life is over.
	renewPeriod = eventLifetime / 3
	// At most this many Routine notices wait, in one namespace and in all.
	maxRoutineOfNamespace = 1024
	maxRoutine            = 4096
)

// Poster posts notices behind all other writes. Its methods do not wait, and may be called from a shell or an action.
type Poster struct {
	client typedcore.EventsGetter
	queue  *actions.Queue

	mu      sync.Mutex
	records map[actions.Key]*record
	// routine has the Routine notices that wait, and routineIn counts them by namespace.
	routine   map[actions.Key]bool
	routineIn map[string]int
}

// record is what a poster remembers of one Event.
type record struct {
	// message and at are those of the last notice, whether or not it has been written yet.
	message string
	at      time.Time
	// pause is 0 until the first write.
	pause     time.Duration
	notBefore time.Time
	// expiry ends the record, unless there is a renewal to make.
	expiry  *time.Timer
	renewal *actions.Action
}

// NewPoster returns a poster for one term, which ends with the context.
func NewPoster(ctx context.Context, client typedcore.EventsGetter, queue *actions.Queue) *Poster {
	p := &Poster{client: client, queue: queue, records: map[actions.Key]*record{}, routine: map[actions.Key]bool{}, routineIn: map[string]int{}}
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, r := range p.records {
			r.expiry.Stop()
		}
		clear(p.records)
	})
	return p
}

func keyOf(object types.UID, cause, topic string) actions.Key {
	return actions.Key{Verb: "event", Object: object, Part: cause + topic}
}

// Post may be given the same notice again and again. Of those that differ, the last one is always written.
func (p *Poster) Post(n Notice) {
	p.mu.Lock()
	defer p.mu.Unlock()
	action := actions.Action{Key: keyOf(n.Object.UID, n.Reason, n.Topic), Namespace: n.namespace(), Delay: delay, Rank: 1 + int(n.Rank)}
	if n.Rank == Routine {
		p.postRoutine(n, action)
		return
	}
	r := p.recordOf(action.Key)
	if r.message == n.Message && r.at.Equal(n.At) {
		return
	}
	r.message, r.at = n.Message, n.At
	if n.At.IsZero() {
		r.expiry.Reset(eventLifetime)
	} else {
		r.expiry.Reset(Recent)
	}
	action.NotBefore = r.notBefore
	action.Run = func(ctx context.Context) error {
		p.mu.Lock()
		r.pause = min(max(2*r.pause, delay), maxPause)
		r.notBefore = time.Now().Add(r.pause)
		if r.renewal != nil {
			r.expiry.Reset(renewPeriod)
		}
		p.mu.Unlock()
		return n.write(ctx, p.client)
	}
	if r.renewal = nil; n.Renewed {
		r.renewal = &action
	}
	p.queue.Want(action)
}

// Withdraw says that a notice with no Topic holds no longer. An Event that has been written stays.
func (p *Poster) Withdraw(object types.UID, cause string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := keyOf(object, cause, "")
	p.queue.Cancel(key)
	switch r := p.records[key]; {
	case r == nil || r.message == "":
	case r.pause == 0:
		r.expiry.Stop()
		delete(p.records, key)
	default: // the pause is kept, in case the reason flaps
		r.message, r.renewal = "", nil
		r.expiry.Reset(Recent)
	}
}

// Retract withdraws the notice with the same object and reason. If its Event has been written, that gets the words of this one.
func (p *Poster) Retract(n Notice) {
	p.Withdraw(n.Object.UID, n.Reason)
	p.mu.Lock()
	written := p.records[keyOf(n.Object.UID, n.Reason, "")] != nil
	p.mu.Unlock()
	if written {
		p.Post(n)
	}
}

func (p *Poster) recordOf(key actions.Key) *record {
	if p.records[key] == nil {
		p.records[key] = &record{expiry: time.AfterFunc(Recent, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if r := p.records[key]; r != nil && r.renewal != nil {
				p.queue.Want(*r.renewal) // which sets the timer again, if the term lasts
			} else {
				delete(p.records, key)
			}
		})}
	}
	return p.records[key]
}

func (p *Poster) postRoutine(n Notice, action actions.Action) {
	key, namespace := action.Key, action.Namespace
	if p.routine[key] || len(p.routine) >= maxRoutine || p.routineIn[namespace] >= maxRoutineOfNamespace {
		return
	}
	p.routine[key] = true
	p.routineIn[namespace]++
	action.Patience = Recent // it would rather be dropped than slow a bind
	action.Run = func(ctx context.Context) error {
		if time.Since(n.At) < Recent {
			if err := n.write(ctx, p.client); err != nil {
				return err
			}
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.routine, key)
		if p.routineIn[namespace]--; p.routineIn[namespace] == 0 {
			delete(p.routineIn, namespace)
		}
		return nil
	}
	p.queue.Want(action)
}
