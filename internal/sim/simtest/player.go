// Package simtest has what the tests of several packages share when they run the cores in a [sim.Sim].
package simtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/options"
)

// PlayTranscripts plays the files in the calling package's testdata: each command, then the decisions that it led to.
// Run the test with -rewrite to record new answers, and review the difference.
//
//	nodes NAME [count=N] [AMOUNT...]      queue NAME [AMOUNT...]
//	gang NAME min=N [owner=MPIJOB]        pods GANG ROLE [count=N] [from=N] [AMOUNT...] [owner=MPIJOB]
//	mpijob NAME workers=N [AMOUNT...]     launcher NAME synced=GENERATION
//	edit POD...                           delete POD...             ungroup GANG (deletes its PodGroup)
//	advance DURATION                      restart [SETTING=VALUE...]     unqueue QUEUE (deletes it)
//	run NAME [count=N] [min=N] [queue=QUEUE] [priority=N] [AMOUNT...]     a gang with its pods, NAME-0 and so on
//	finish POD...                         budget GANG allowed=N     class NAME priority=N     resourcequota NAME
//	native NAME [min=N] (Kubernetes' own PodGroup)     join NAME [count=N] [from=N] [AMOUNT...] (its pods, NAME-0 and so on)
//	trainjob NAME [queue=QUEUE], and below it a line for each step: ROLE [count=N] [Ready=STEP] [Complete=STEP] [AMOUNT...]
//	jobset NAME [COMPLETED-STEP...] (edits that of a trainjob)
//	unnode NODE... (deletes them)
//	refuse POD-OR-NODE...                 pause, resume (the binds)
//	stall POD (its bind is refused once, and the binds then pause)
//	silence NODE...     condition NODE... TYPE=STATUS     heal NODE... (ends both)     clear NODE... (their past faults)
//	reject POD... [reason=REASON] (the kubelet's refusal)     shutdown POD...     unhealthy POD... (a device of each)
//	terminate POD... (begins their deletion)
//
// The lines below a command are YAML that is laid over each object that it makes or edits.
func PlayTranscripts(t *testing.T) {
	t.Helper()
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		t.Helper()
		p := &player{Sim: sim.New(sim.Settings("block", "rack")), jobSets: map[string]*jobSet{}, phases: map[events.Object]events.Phase{}, said: map[string]string{}}
		p.OnDecision = func(decision events.Event) {
			if line := p.describe(decision); line != "" {
				p.lines = append(p.lines, line)
			}
		}
		datadriven.RunTest(t, path, p.play)
		if err := p.Verify(); err != nil {
			t.Error(err)
		}
	})
}

type player struct {
	*sim.Sim
	lines   []string
	jobSets map[string]*jobSet
	phases  map[events.Object]events.Phase
	// said is the last line about each node.
	said map[string]string
}

// describe leaves out a Phase that only notes the gang's size or its place, unless that is now at the back.
func (p *player) describe(decision events.Event) string {
	if suspicion, is := decision.(*events.Suspicion); is {
		return p.describeAnew(suspicion)
	}
	phase, is := decision.(*events.Phase)
	if !is {
		return Describe(decision)
	}
	old := p.phases[phase.Group]
	p.phases[phase.Group] = *phase
	requeued := phase.Place.Requeued.After(old.Place.Requeued)
	old.Place, old.Past.Size = phase.Place, phase.Past.Size
	switch {
	case !events.Same(&old, phase):
		return Describe(decision)
	case requeued:
		return phase.Group.Name + " goes to the back of the line"
	}
	return ""
}

func (p *player) play(t *testing.T, data *datadriven.TestData) string {
	t.Helper()
	c := sim.ParseCommand(data, "count", "from", "min", "owner", "workers", "synced", "queue", "priority", "allowed", "reason")
	p.lines = nil
	switch data.Cmd {
	case "delete":
		p.Delete(p.podsNamed(c.Words)...)
	case "ungroup":
		p.Delete(sim.Get(p.Sim, sim.PodGroup(c.Words[0], 0)))
	case "unqueue":
		p.Delete(sim.Get(p.Sim, sim.Queue(c.Words[0])))
	case "unnode":
		for _, name := range c.Words {
			p.Delete(sim.Get(p.Sim, sim.Node(name)))
		}
	case "advance":
		duration, err := time.ParseDuration(c.Words[0])
		if err != nil {
			t.Fatal(err)
		}
		p.Advance(duration)
	case "restart":
		settings := sim.Settings("block", "rack")
		for _, setting := range c.Amounts {
			name, value, _ := strings.Cut(setting, "=")
			if err := options.Flags(&settings).Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
		p.Configure(settings)
	case "finish":
		pods := p.podsNamed(c.Words)
		for _, pod := range pods {
			pod.(*corev1.Pod).Status.Phase = corev1.PodSucceeded
		}
		p.Apply(pods...)
	case "silence", "condition", "heal", "clear":
		p.editNodes(data.Cmd, c)
	case "reject", "shutdown", "unhealthy", "terminate":
		p.harmPods(data.Cmd, c)
	case "trainjob":
		p.trainJob(t, c)
	case "jobset":
		p.editJobSet(t, c)
	case "refuse":
		p.Refuse = func(pod *corev1.Pod, node string) bool {
			return slices.Contains(c.Words, pod.Name) || slices.Contains(c.Words, node)
		}
	case "stall":
		p.Refuse = func(pod *corev1.Pod, _ string) bool {
			if pod.Name != c.Words[0] {
				return false
			}
			p.Refuse, p.Paused = nil, true
			return true
		}
	case "pause", "resume":
		p.Paused = data.Cmd == "pause"
		p.Settle()
	default:
		objects := p.objects(t, data.Cmd, c)
		for _, object := range objects {
			if err := yaml.UnmarshalStrict([]byte(c.Overlay), object); err != nil {
				t.Fatal(err)
			}
		}
		if data.Cmd == "run" {
			group := sim.PodGroup(c.Words[0], cmp.Or(c.Number("min"), len(objects)))
			group.Spec.Queue = c.Options["queue"]
			objects = append([]metav1.Object{group}, objects...)
		}
		p.Apply(objects...)
	}
	return strings.Join(slices.Compact(p.lines), "\n")
}

func (p *player) podsNamed(names []string) (pods []metav1.Object) {
	for _, name := range names {
		pods = append(pods, sim.Get(p.Sim, sim.Pod(name, "", "")).DeepCopy())
	}
	return pods
}

func (p *player) objects(t *testing.T, verb string, c sim.Command) (objects []metav1.Object) {
	t.Helper()
	meta := metav1.ObjectMeta{Namespace: sim.Namespace, Name: c.Words[0]}
	switch verb {
	case "nodes":
		if c.Number("count") == 0 {
			objects = append(objects, sim.Node(c.Words[0], c.Amounts...))
		}
		for i := range c.Number("count") {
			objects = append(objects, sim.Node(fmt.Sprint(c.Words[0], i), c.Amounts...))
		}
	case "queue":
		objects = append(objects, sim.Queue(c.Words[0], c.Amounts...))
	case "gang":
		objects = append(objects, sim.PodGroup(c.Words[0], c.Number("min")))
	case "pods":
		for i := range max(1, c.Number("count")) {
			objects = append(objects, sim.Pod(fmt.Sprintf("%s-%s-%d", c.Words[0], c.Words[1], c.Number("from")+i), c.Words[0], c.Words[1], c.Amounts...))
		}
	case "native":
		objects = append(objects, sim.NativeGroup(c.Words[0], c.Number("min")))
	case "join":
		for i := range max(1, c.Number("count")) {
			objects = append(objects, sim.NativeMember(fmt.Sprint(c.Words[0], "-", c.Number("from")+i), c.Words[0], c.Amounts...))
		}
	case "run":
		for i := range max(1, c.Number("count")) {
			pod := sim.Pod(fmt.Sprint(c.Words[0], "-", i), c.Words[0], "", c.Amounts...)
			pod.Spec.Priority, objects = new(int32(c.Number("priority"))), append(objects, pod)
		}
	case "class":
		objects = append(objects, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: c.Words[0]}, Value: int32(c.Number("priority"))})
	case "resourcequota":
		objects = append(objects, &corev1.ResourceQuota{ObjectMeta: meta})
	case "budget":
		objects = append(objects, &policyv1.PodDisruptionBudget{
			ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"gang": c.Words[0]}}},
			Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(c.Number("allowed"))},
		})
	case "edit":
		objects = p.podsNamed(c.Words)
	case "mpijob":
		objects = append(objects, sim.GatedMPIJob(c.Words[0], c.Number("workers"), &corev1.Pod{}, sim.Pod("", "", "", c.Amounts...)))
	case "launcher":
		meta.Annotations, c.Options["owner"] = map[string]string{events.SyncedAnnotation: c.Options["synced"]}, c.Words[0]
		objects = append(objects, &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Suspend: new(true)}})
	default:
		t.Fatalf("unknown command %q", verb)
	}
	for i := 0; c.Options["owner"] != "" && i < len(objects); i++ {
		job := sim.Get(p.Sim, &mpi.MPIJob{ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: c.Options["owner"]}})
		objects[i].SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(job, mpi.SchemeGroupVersionKind)})
	}
	return objects
}
