package jobcontroller

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/replay"
)

const jobUID = "job"

func (w *world) cores() map[events.Service]core.New {
	allocator := func(state *cluster.State, _ events.Settings) core.Core { return scripted{state, w.plans} }
	return map[events.Service]core.New{events.Admission: gangadmission.NewCore, events.Allocator: allocator, events.Jobs: NewCore}
}

// scripted is an allocator that makes given decisions at given sequences.
type scripted struct {
	state *cluster.State
	plans map[uint64][]events.Event
}

func (scripted) Observe(*cluster.Changes) {}
func (scripted) Deadline() time.Time      { return time.Time{} }
func (s scripted) Decide() []events.Event { return s.plans[s.state.Sequence] }

// world is a pretend cluster with one job, named "j". The watcher's projections, the cores, the
// statuses and the blueprints are real. Nothing is scheduled: pods stay Pending until they are edited.
type world struct {
	tb      testing.TB
	job     *unstructured.Unstructured
	objects map[string]metav1.Object // all others, by name
	dead    map[string]bool          // nodes
	uids    int
	now     time.Time
	// writesLeft, unless it is negative, is how many more writes Muster lives to make.
	writesLeft int
	made, gone []string // pods and launchers, since they were last read
	told       string   // the last Event about a node

	state   *cluster.State
	drivers map[events.Service]*core.Driver
	log     []events.Record
	read    int
	plans   map[uint64][]events.Event // the allocator's
	// shell makes one write, and reports whether there was any to make.
	shell func() bool
}

func newWorld(tb testing.TB, job *unstructured.Unstructured) *world {
	tb.Helper()
	w := &world{tb: tb, job: job, objects: map[string]metav1.Object{}, dead: map[string]bool{}, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	if w.shell = w.write; job != nil {
		w.identify(job, "j", jobUID)
	}
	for _, name := range []string{events.RootQueue, scheduling.DefaultQueue} {
		w.objects[name] = &scheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
	}
	w.startLog()
	tb.Cleanup(w.verify)
	return w
}

func (w *world) identify(job *unstructured.Unstructured, name string, uid types.UID) {
	job.SetName(name)
	job.SetNamespace("default")
	job.SetUID(uid)
	job.SetGeneration(1)
	job.SetCreationTimestamp(metav1.NewTime(w.now))
}

// startLog drops the log, if there is one, and makes a new one from the cluster.
func (w *world) startLog() {
	w.verify()
	w.state, w.drivers, w.log, w.read, w.writesLeft = cluster.New(), map[events.Service]*core.Driver{}, nil, 0, -1
	w.plans = map[uint64][]events.Event{}
	if w.job != nil {
		w.reportJob()
	}
	for _, name := range slices.Sorted(maps.Keys(w.objects)) {
		w.report(w.objects[name])
	}
	w.append(0, &events.Synced{}, &events.Lead{Service: events.Admission, Settings: events.DefaultSettings()})
	w.newLeader()
}

func (w *world) newLeader() {
	w.append(0, &events.Lead{Service: events.Jobs, Settings: events.Settings{RunKinds: jobkind.KubeflowKinds(), RollCalls: w.job != nil && w.job.GetUID() == jobUID}})
}

func (w *world) verify() {
	_, err := replay.Verify(sim.Records(w.log), w.cores())
	w.must(err)
}

func (w *world) must(err error) {
	if err != nil {
		w.tb.Fatal(err)
	}
}

func (w *world) append(saw uint64, all ...events.Event) {
	for subject, payload := range events.Batches("test", saw, all) {
		w.now = w.now.Add(time.Microsecond)
		w.log = append(w.log, events.Record{Subject: subject, Sequence: uint64(len(w.log) + 1), Time: w.now, Payload: payload})
	}
}

func (w *world) reportJob() {
	if w.job.GetKind() != mpi.Kind {
		w.report(w.job)
		return
	}
	typed := &mpi.MPIJob{}
	w.must(runtime.DefaultUnstructuredConverter.FromUnstructured(w.job.Object, typed))
	w.report(typed)
}

func (w *world) report(object metav1.Object) { w.append(0, watcher.Project(object)) }

func (w *world) create(object metav1.Object) {
	w.uids++
	object.SetUID(types.UID(fmt.Sprint(w.uids)))
	object.SetCreationTimestamp(metav1.NewTime(w.now))
	w.objects[object.GetName()] = object
	w.report(object)
}

func (w *world) remove(name string) {
	w.append(0, &events.Gone{UID: w.objects[name].GetUID()})
	delete(w.objects, name)
}

func (w *world) entry() *cluster.Job { return w.state.Jobs[w.job.GetUID()] }

// settle runs until nothing more happens without time passing.
func (w *world) settle() {
	for limit := len(w.log) + 10_000; w.read < len(w.log) || w.shell(); {
		if len(w.log) > limit {
			w.tb.Fatalf("the job does not come to rest: %s", w.log[w.read].Payload)
		}
		message, err := w.log[w.read].Decode()
		w.must(err)
		w.read++
		changes := w.state.Fold(message)
		if lead, leads := events.Only[*events.Lead](message); leads && lead.Service != events.Watcher {
			w.drivers[lead.Service] = core.NewDriver(lead, w.cores()[lead.Service], w.state)
		}
		for _, service := range slices.Sorted(maps.Keys(w.drivers)) {
			w.append(message.Sequence, w.drivers[service].Step(message, changes)...)
		}
	}
}

func (w *world) advance(by time.Duration) {
	end, driver := w.now.Add(by), w.drivers[events.Jobs]
	for due := driver.Deadline(); !due.IsZero() && !due.After(end); due = driver.Deadline() {
		w.now = due
		w.append(0, &events.Tick{Service: events.Jobs})
		w.settle()
	}
	w.now = slices.MaxFunc([]time.Time{w.now, end}, time.Time.Compare)
}
