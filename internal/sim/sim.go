// Package sim runs the real projections and cores against a pretend API server,
// in one goroutine and on a pretend clock. Tests and benchmarks of the cores use it.
package sim

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/allocator/writes"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/services/launchergate"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/replay"
)

// Cores are those that New runs.
func Cores() map[events.Service]core.New {
	return map[events.Service]core.New{
		events.Admission: gangadmission.NewCore,
		events.Allocator: allocator.NewCore,
		events.Gate:      launchergate.NewCore,
	}
}

// Sim is a cluster and a Muster.
type Sim struct {
	State *cluster.State
	// Log is everything that was recorded.
	Log []events.Record
	// OnDecision, if set, sees each decision once it has been folded.
	OnDecision func(events.Event)
	// Refuse, if set, says which binds and evictions fail. Paused keeps them all in flight.
	Refuse func(pod *corev1.Pod, node string) bool
	Paused bool
	// Spent is the real time that each core has taken, for benchmarks.
	Spent map[events.Service]time.Duration

	cores    map[events.Service]core.New
	settings events.Settings
	now      time.Time
	sequence uint64
	objects  map[objectKey]metav1.Object
	uids     int
	drivers  map[events.Service]*core.Driver
	unread   []events.Record
	// These are what act has yet to see to.
	binds              map[types.UID]writes.Bind
	changed, replanned cluster.Set[*cluster.Gang]
}

type objectKey struct {
	kind reflect.Type
	name types.NamespacedName
}

func keyOf(object metav1.Object) objectKey {
	return objectKey{reflect.TypeOf(object), types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}}
}

// Settings returns the default settings, with labels that describe the network.
func Settings(topologyLabels ...string) events.Settings {
	settings := events.DefaultSettings()
	settings.TopologyLabels = topologyLabels
	return settings
}

// New returns a cluster that has only the built-in queues.
func New(settings events.Settings) *Sim { return NewWith(settings, Cores()) }

// NewWith is New for other cores.
func NewWith(settings events.Settings, cores map[events.Service]core.New) *Sim {
	s := &Sim{
		State: cluster.New(), Spent: map[events.Service]time.Duration{}, settings: settings, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		cores: cores, objects: map[objectKey]metav1.Object{}, drivers: map[events.Service]*core.Driver{}, binds: map[types.UID]writes.Bind{},
	}
	s.append(0, &events.Synced{})
	s.Restart()
	s.Apply(Queue(events.RootQueue), Queue("default"))
	return s
}

// Get returns the stored object of the same type and name as the given one, or nil. Change only a copy of it.
func Get[T metav1.Object](s *Sim, like T) T {
	stored, _ := s.objects[keyOf(like)].(T)
	return stored
}

// Apply creates or replaces objects, all at once, and runs until nothing more happens.
func (s *Sim) Apply(objects ...metav1.Object) {
	s.store(objects...)
	s.Settle()
}

// Report appends what a shell would, and runs until nothing more happens.
func (s *Sim) Report(all ...events.Event) {
	s.append(0, all...)
	s.Settle()
}

func (s *Sim) store(objects ...metav1.Object) {
	var facts []events.Event
	for _, object := range objects {
		if old := s.objects[keyOf(object)]; old != nil {
			object.SetUID(old.GetUID())
			object.SetCreationTimestamp(old.GetCreationTimestamp())
		} else {
			s.uids++
			object.SetUID(types.UID(fmt.Sprintf("%s#%d", object.GetName(), s.uids)))
			object.SetCreationTimestamp(metav1.NewTime(s.now.Truncate(time.Second)))
		}
		s.objects[keyOf(object)] = object
		if fact := watcher.Project(object); fact != nil {
			facts = append(facts, fact)
		} else {
			facts = append(facts, &events.Gone{UID: object.GetUID()})
		}
	}
	s.append(0, facts...)
}

// Delete removes the objects of these types and names, and runs until nothing more happens.
func (s *Sim) Delete(objects ...metav1.Object) {
	s.remove(objects...)
	s.Settle()
}

func (s *Sim) remove(objects ...metav1.Object) {
	var facts []events.Event
	for _, object := range objects {
		facts = append(facts, &events.Gone{UID: s.objects[keyOf(object)].GetUID()})
		delete(s.objects, keyOf(object))
	}
	s.append(0, facts...)
}

// Restart gives every service a new leader, and so a new core.
func (s *Sim) Restart() {
	for _, service := range slices.Sorted(maps.Keys(s.cores)) {
		s.append(0, &events.Lead{Service: service, Version: "sim", Settings: s.settings})
		s.Settle()
	}
}

// Configure restarts the services with other settings.
func (s *Sim) Configure(settings events.Settings) {
	s.settings = settings
	s.Restart()
}

// Now is the pretend time.
func (s *Sim) Now() time.Time { return s.now }

// Deadline is the next at which a core wants a tick, or zero.
func (s *Sim) Deadline() (next time.Time) {
	for _, driver := range s.drivers {
		next = core.Earlier(next, driver.Deadline())
	}
	return next
}

// Advance lets time pass, with a tick at each deadline on the way.
func (s *Sim) Advance(by time.Duration) {
	for end, overdue := s.now.Add(by), 0; ; s.Settle() {
		var due events.Service
		next := end
		for _, service := range slices.Sorted(maps.Keys(s.drivers)) {
			if deadline := s.drivers[service].Deadline(); !deadline.IsZero() && !deadline.After(next) {
				due, next = service, deadline
			}
		}
		overdue++
		if next.After(s.now) {
			s.now, overdue = next, 0
		}
		if due == "" {
			return
		}
		if overdue > maxOverdue {
			panic(fmt.Sprintf("the deadline of %s stays in the past, at %s", due, next))
		}
		s.append(0, &events.Tick{Service: due})
	}
}

// Records yields the log.
func (s *Sim) Records() iter.Seq2[events.Record, error] { return Records(s.Log) }

// Records yields a log that is in memory as a reader would.
func Records(log []events.Record) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		for _, record := range log {
			if !yield(record, nil) {
				return
			}
		}
	}
}

// Verify replays the log.
func (s *Sim) Verify() error {
	_, err := replay.Verify(s.Records(), s.cores)
	return err
}

func (s *Sim) append(saw uint64, all ...events.Event) {
	for subject, payload := range events.Batches("sim", saw, all) {
		s.now, s.sequence = s.now.Add(time.Microsecond), s.sequence+1
		record := events.Record{Subject: subject, Sequence: s.sequence, Time: s.now, Payload: payload}
		s.Log = append(s.Log, record)
		s.unread = append(s.unread, record)
	}
}

// These stop cores that never come to rest.
const maxMessages, maxOverdue = 20_000, 1000

// Settle folds, decides and acts until nothing more happens without time passing.
func (s *Sim) Settle() {
	for limit := len(s.Log) + maxMessages; len(s.unread) > 0 || s.act(); {
		if len(s.Log) > limit {
			panic("the cores do not come to rest; the last message is " + string(s.unread[0].Payload))
		}
		message, err := s.unread[0].Decode()
		if err != nil {
			panic(err)
		}
		s.unread = s.unread[1:]
		s.fold(message)
	}
}

func (s *Sim) fold(message events.Message) {
	changes := s.State.Fold(message)
	s.sync(changes)
	if lead, leads := events.Only[*events.Lead](message); leads {
		s.drivers[lead.Service] = core.NewDriver(lead, s.cores[lead.Service], s.State)
	}
	if s.OnDecision != nil && message.Saw != 0 {
		for _, decision := range message.Events {
			s.OnDecision(decision)
		}
	}
	for _, service := range slices.Sorted(maps.Keys(s.drivers)) {
		began := time.Now()
		decisions := s.drivers[service].Step(message, changes)
		s.Spent[service] += time.Since(began)
		s.append(message.Sequence, decisions...)
	}
}
