package storm

import (
	"maps"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/replay"
)

// journal is the log, and the watcher that feeds it.
type journal struct {
	records  []events.Record
	messages []events.Message
	// latest has folded all of them, and snapshot is the last checkpoint.
	latest   *cluster.State
	snapshot events.Message
}

func (w *world) decode(subject string, payload []byte) (events.Record, events.Message) {
	record := events.Record{Subject: subject, Sequence: uint64(len(w.records) + 1), Time: w.now, Payload: payload}
	message, err := record.Decode()
	if err != nil {
		w.t.Fatal(err)
	}
	return record, message
}

func (w *world) appendRaw(subject string, payload []byte) {
	w.now = w.now.Add(time.Microsecond)
	record, message := w.decode(subject, payload)
	w.records, w.messages = append(w.records, record), append(w.messages, message)
	if w.latest.Fold(message); testing.Verbose() {
		w.t.Logf("%d %s %s %s", record.Sequence, w.now.Format(time.TimeOnly), subject, payload)
	}
}

func (w *world) append(all ...events.Event) {
	for subject, payload := range events.Batches("storm", 0, all) {
		w.appendRaw(subject, payload)
	}
}

// deliver reports some changes of one kind, so that the kinds overtake each other. The last may come twice.
func (w *world) deliver() bool {
	if len(w.watches) == 0 {
		return false
	}
	kind := pick(w, slices.Sorted(maps.Keys(w.watches)))
	count := 1 + w.random.IntN(len(w.watches[kind]))
	if w.append(w.watches[kind][:count]...); w.chance(50) {
		count--
	}
	if w.watches[kind] = w.watches[kind][count:]; len(w.watches[kind]) == 0 {
		delete(w.watches, kind)
	}
	return true
}

// restartWatcher loses what the watches had yet to deliver, and logs the cluster anew.
func (w *world) restartWatcher() {
	w.append(&events.Lead{Service: events.Watcher})
	facts, stale := w.list(), map[types.UID]bool{}
	for fact := range w.latest.Facts() {
		stale[fact.Identity().UID] = true
	}
	for _, event := range facts {
		if fact, is := event.(events.Fact); is {
			delete(stale, fact.Identity().UID)
		}
	}
	for _, uid := range slices.Sorted(maps.Keys(stale)) {
		facts = append(facts, &events.Gone{UID: uid})
	}
	w.append(append(facts, &events.Synced{})...)
}

// checkpoint passes the state through the wire format, as a real one does.
func (w *world) checkpoint() {
	w.snapshot = events.Message{Sequence: w.latest.Sequence, Time: w.latest.Now}
	for subject, payload := range events.Batches("storm", 0, w.latest.Snapshot()) {
		_, message := w.decode(subject, payload)
		w.snapshot.Events = append(w.snapshot.Events, message.Events...)
	}
}

func (w *world) loseLog() {
	w.verifyLog()
	w.journal, w.services = journal{latest: cluster.New()}, nil
	for _, j := range w.workloads {
		j.disturbed, j.evictedFor = j.disturbed || w.bound(j) > 0, nil
	}
	w.restartWatcher()
	for _, name := range slices.Sorted(maps.Keys(cores)) {
		w.services = append(w.services, &service{world: w, name: name})
		w.restart(w.services[len(w.services)-1])
	}
}

// verifyLog replays from the start what services decided from checkpoints.
func (w *world) verifyLog() {
	if _, err := replay.Verify(sim.Records(w.records), cores); err != nil {
		w.t.Fatal(err)
	}
}
