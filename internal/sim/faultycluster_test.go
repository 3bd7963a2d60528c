package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/sim/simtest"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// Kubernetes' defaults. A monitor is taken to need as long to report a bad condition as Kubernetes does to notice silence.
const (
	nodeGrace  = 50 * time.Second
	toleration = 300 * time.Second
	podGrace   = 30 * time.Second
)

// longJob is a Volcano Job whose pods take a node each. It trains only while all of them are on sound nodes.
type longJob struct {
	name          string
	nodes         int
	arrival, left time.Duration

	object *unstructured.Unstructured
	pods   []*corev1.Pod
	// bound counts its pods that have a node, and sound those of them that can train.
	bound, sound int
	started      bool
	brokenSince  time.Time
}

// machine is the truth about a node.
type machine struct {
	name   string
	faults int
	// While it has faults, it is silent or has a bad condition. Kubernetes shows that from noticeAt on.
	silent, shown bool
	noticeAt      time.Time
}

// faultyCluster stands in for the machines, Kubernetes' controllers and job-controller's shell.
type faultyCluster struct {
	*sim.Sim
	*toll
	allSilent bool
	// baseline shows the cores no node's conditions, and has a dead pod go as soon as its grace period ends.
	baseline bool

	machines map[string]*machine
	faulty   []*machine
	jobs     []*longJob
	// wake is when something is next due, and acted is set if this pass has changed the cluster.
	wake  time.Time
	acted bool
}

func (f *faultyCluster) play(tb testing.TB, trace []traceEvent, evict bool, random *rand.Rand) {
	tb.Helper()
	settings := sim.Settings()
	settings.Evict = evict
	f.Sim, f.machines = simtest.WithJobs(), map[string]*machine{}
	f.Configure(settings)
	traced, span := f.addMachines(trace, random), trace[len(trace)-1].at()
	arrivals, begin := longJobs(random, span), f.Now()
	for len(trace) > 0 {
		f.wake, f.acted, f.Log = f.Deadline(), false, nil
		for ; len(trace) > 0 && f.due(begin.Add(trace[0].at())); trace = trace[1:] {
			f.suffer(traced[trace[0].Node], trace[0])
		}
		for ; len(arrivals) > 0 && f.due(begin.Add(arrivals[0].arrival)); arrivals = arrivals[1:] {
			f.submit(tb, arrivals[0])
		}
		f.showFaults()
		f.jobs = slices.DeleteFunc(f.jobs, f.run)
		if !f.acted {
			f.pass(max(0, f.wake.Sub(f.Now())))
		}
	}
	for _, j := range f.jobs {
		f.endBreak(j)
	}
	f.runs, f.offered = f.runs+1, f.offered+traceNodes*span.Hours()
}

// due reports whether a time has come, and otherwise asks to be woken then.
func (f *faultyCluster) due(at time.Time) bool {
	if at.After(f.Now()) {
		f.wake = core.Earlier(f.wake, at)
		return false
	}
	f.acted = true
	return true
}

// addMachines deals the trace's nodes among them.
func (f *faultyCluster) addMachines(trace []traceEvent, random *rand.Rand) map[string]*machine {
	var all []*machine
	for _, i := range random.Perm(traceNodes) {
		m := &machine{name: fmt.Sprint("node-", i)}
		f.machines[m.name], all = m, append(all, m)
		f.Apply(f.nodeOf(m))
	}
	traced := map[string]*machine{}
	for _, e := range trace {
		if traced[e.Node] == nil {
			traced[e.Node] = all[len(traced)]
		}
	}
	return traced
}

func (f *faultyCluster) suffer(m *machine, e traceEvent) {
	if m.faults == 0 {
		m.silent, m.noticeAt, f.faulty = f.allSilent || !e.sparesKubelet(), f.Now().Add(nodeGrace), append(f.faulty, m)
	}
	if m.faults += e.change(); m.faults == 0 {
		m.silent, m.shown, f.faulty = false, false, slices.DeleteFunc(f.faulty, func(other *machine) bool { return other == m })
		f.Apply(f.nodeOf(m))
	}
}

func (f *faultyCluster) showFaults() {
	for _, m := range f.faulty {
		if !m.shown && f.due(m.noticeAt) {
			m.shown = true
			f.Apply(f.nodeOf(m))
		}
	}
}

// nodeOf has one GPU stand for a node's eight. A monitor cordons what it finds faulty, so not even the baseline sends pods there.
func (f *faultyCluster) nodeOf(m *machine) *corev1.Node {
	node := sim.Node(m.name, "gpu=1")
	switch {
	case m.shown && m.silent:
		sim.Silence(node, m.noticeAt)
	case m.shown:
		node.Spec.Unschedulable = true
		node.Status.Conditions = []corev1.NodeCondition{{Type: "SysLogsXIDError", Status: corev1.ConditionTrue}}
	}
	if f.baseline {
		node.Status.Conditions = nil
	}
	return node
}

func (f *faultyCluster) submit(tb testing.TB, j *longJob) {
	tb.Helper()
	j.object, j.pods = simtest.SubmitJob(tb, f.Sim, j.name, "default", int32(j.nodes)), make([]*corev1.Pod, j.nodes)
	f.jobs = append(f.jobs, j)
}

// run sees to a job's pods, and reports whether it has ended.
func (f *faultyCluster) run(j *longJob) bool {
	job := f.State.Jobs[j.object.GetUID()]
	j.bound, j.sound = 0, 0
	for i, pod := range j.pods {
		if pod != nil && (j.started || job.Gang.Tally[cluster.Bound] > 0) {
			j.pods[i] = f.tend(j, sim.Get(f.Sim, pod))
		}
	}
	f.staff(j, job.Run)
	if j.started = j.started || j.bound == j.nodes; j.sound < j.nodes {
		if j.started && j.brokenSince.IsZero() {
			j.brokenSince = f.Now()
		}
		return false
	}
	if f.endBreak(j); !f.due(f.Now().Add(j.left)) {
		return false
	}
	objects := []metav1.Object{j.object, sim.PodGroup(j.name, j.nodes)}
	for _, pod := range j.pods {
		objects = append(objects, pod)
	}
	f.Delete(objects...)
	return true
}

func (f *faultyCluster) endBreak(j *longJob) {
	if !j.brokenSince.IsZero() {
		f.repairs, j.brokenSince = append(f.repairs, f.Now().Sub(j.brokenSince)), time.Time{}
	}
}

// tend counts a pod, begins or finishes its deletion, and returns what is left of it. One that is told to stop takes its whole grace period.
func (f *faultyCluster) tend(j *longJob, pod *corev1.Pod) *corev1.Pod {
	if pod == nil || pod.Spec.NodeName == "" { // one on a dead node is evicted with no grace period
		return pod
	}
	m := f.machines[pod.Spec.NodeName]
	switch j.bound++; {
	case pod.DeletionTimestamp != nil:
		goes := pod.DeletionTimestamp.Time
		if m.silent && !f.baseline {
			goes = jobcontroller.GiveUpAt(f.State, nil, f.State.Pods[pod.UID].Pod)
		}
		if !goes.IsZero() && f.due(goes) {
			f.Delete(pod)
			return nil
		}
	case m.faults == 0:
		j.sound++
	case m.silent && f.due(m.noticeAt.Add(toleration)):
		pod = pod.DeepCopy()
		pod.DeletionTimestamp = new(metav1.NewTime(f.Now().Add(podGrace)))
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue})
		f.Apply(pod)
	}
	return pod
}

func (f *faultyCluster) staff(j *longJob, run *events.Run) {
	var made []metav1.Object
	for _, staffing := range run.Staff {
		for _, span := range staffing.Vacant {
			for i := span.From; i < span.To && !staffing.Held; i++ {
				if j.pods[i] == nil {
					j.pods[i] = sim.Pod(events.Slot{Task: staffing.Task, Index: i}.PodName(j.name), j.name, staffing.Task, "gpu=1")
					j.pods[i].OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(j.object, j.object.GroupVersionKind())}
					made, f.acted = append(made, j.pods[i]), true
				}
			}
		}
	}
	f.Apply(made...)
}

// pass counts a time in which nothing happens.
func (f *faultyCluster) pass(span time.Duration) {
	hours := span.Hours()
	for _, j := range f.jobs {
		switch {
		case j.sound == j.nodes:
			j.left, f.trained = j.left-span, f.trained+float64(j.nodes)*hours
		case j.started:
			f.idled, f.lost = f.idled+float64(j.bound)*hours, f.lost+float64(j.nodes)*hours
		}
		for _, hold := range f.State.Jobs[j.object.GetUID()].Gang.Holds() {
			f.held += float64(len(hold.Nodes)) * hours
		}
	}
	f.Advance(span)
}
