package sim_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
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

// TestScenarios plays the transcripts in testdata: each command, then the decisions that it led to.
// Run it with -rewrite to record new answers, and review the difference.
//
//	nodes NAME [count=N] [AMOUNT...]      queue NAME [AMOUNT...]
//	gang NAME min=N [owner=MPIJOB]        pods GANG ROLE [count=N] [from=N] [AMOUNT...] [owner=MPIJOB]
//	mpijob NAME workers=N [AMOUNT...]     launcher NAME synced=GENERATION
//	edit POD...                           delete POD...
//	advance DURATION                      restart [SETTING=VALUE...]
//	run NAME [count=N] [min=N] [queue=QUEUE] [priority=N] [AMOUNT...]     a gang with its pods, NAME-0 and so on
//	finish POD...                         budget GANG allowed=N     class NAME priority=N
//	refuse POD-OR-NODE...                 pause, resume (the binds)
//
// The lines below a command are YAML that is laid over each object that it makes or edits.
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		t.Helper()
		p := &player{Sim: sim.New(sim.Settings("block", "rack"))}
		p.OnDecision = func(decision events.Event) {
			if line := describe(decision); line != "" {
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
	lines []string
}

// command is one line of a transcript.
type command struct {
	words, amounts []string
	options        map[string]string
}

func parse(data *datadriven.TestData) command {
	c := command{options: map[string]string{}}
	for _, arg := range data.CmdArgs {
		switch {
		case len(arg.Vals) == 0:
			c.words = append(c.words, arg.Key)
		case slices.Contains([]string{"count", "from", "min", "owner", "workers", "synced", "queue", "priority", "allowed"}, arg.Key):
			c.options[arg.Key] = arg.Vals[0]
		default:
			c.amounts = append(c.amounts, arg.Key+"="+arg.Vals[0])
		}
	}
	return c
}

func (c command) number(option string) int {
	n, _ := strconv.Atoi(c.options[option])
	return n
}

func (p *player) play(t *testing.T, data *datadriven.TestData) string {
	t.Helper()
	c := parse(data)
	p.lines = nil
	switch data.Cmd {
	case "delete":
		p.Delete(p.podsNamed(c.words)...)
	case "advance":
		duration, err := time.ParseDuration(c.words[0])
		if err != nil {
			t.Fatal(err)
		}
		p.Advance(duration)
	case "restart":
		settings := sim.Settings("block", "rack")
		for _, setting := range c.amounts {
			name, value, _ := strings.Cut(setting, "=")
			if err := options.Flags(&settings).Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
		p.Configure(settings)
	case "finish":
		pods := p.podsNamed(c.words)
		for _, pod := range pods {
			pod.(*corev1.Pod).Status.Phase = corev1.PodSucceeded
		}
		p.Apply(pods...)
	case "refuse":
		p.Refuse = func(pod *corev1.Pod, node string) bool {
			return slices.Contains(c.words, pod.Name) || slices.Contains(c.words, node)
		}
	case "pause", "resume":
		p.Paused = data.Cmd == "pause"
		p.Settle()
	default:
		objects := p.objects(t, data.Cmd, c)
		for _, object := range objects {
			if err := yaml.UnmarshalStrict([]byte(data.Input), object); err != nil {
				t.Fatal(err)
			}
		}
		if data.Cmd == "run" {
			group := sim.PodGroup(c.words[0], cmp.Or(c.number("min"), len(objects)))
			group.Spec.Queue = c.options["queue"]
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

func (p *player) objects(t *testing.T, verb string, c command) (objects []metav1.Object) {
	t.Helper()
	meta := metav1.ObjectMeta{Namespace: sim.Namespace, Name: c.words[0]}
	switch verb {
	case "nodes":
		if c.number("count") == 0 {
			objects = append(objects, sim.Node(c.words[0], c.amounts...))
		}
		for i := range c.number("count") {
			objects = append(objects, sim.Node(fmt.Sprint(c.words[0], i), c.amounts...))
		}
	case "queue":
		objects = append(objects, sim.Queue(c.words[0], c.amounts...))
	case "gang":
		objects = append(objects, sim.PodGroup(c.words[0], c.number("min")))
	case "pods":
		for i := range max(1, c.number("count")) {
			objects = append(objects, sim.Pod(fmt.Sprintf("%s-%s-%d", c.words[0], c.words[1], c.number("from")+i), c.words[0], c.words[1], c.amounts...))
		}
	case "run":
		for i := range max(1, c.number("count")) {
			pod := sim.Pod(fmt.Sprint(c.words[0], "-", i), c.words[0], "", c.amounts...)
			pod.Spec.Priority, objects = new(int32(c.number("priority"))), append(objects, pod)
		}
	case "class":
		objects = append(objects, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: c.words[0]}, Value: int32(c.number("priority"))})
	case "budget":
		objects = append(objects, &policyv1.PodDisruptionBudget{
			ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"gang": c.words[0]}}},
			Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(c.number("allowed"))},
		})
	case "edit":
		objects = p.podsNamed(c.words)
	case "mpijob":
		meta.Generation = 1
		objects = append(objects, &mpi.MPIJob{ObjectMeta: meta, Spec: mpi.MPIJobSpec{
			LauncherCreationPolicy: mpi.LauncherCreationPolicyWaitForWorkersReady,
			MPIReplicaSpecs: map[mpi.MPIReplicaType]*mpi.ReplicaSpec{
				mpi.MPIReplicaTypeWorker:   {Replicas: new(int32(c.number("workers")))},
				mpi.MPIReplicaTypeLauncher: {Template: corev1.PodTemplateSpec{Spec: sim.Pod("", "", "", c.amounts...).Spec}},
			},
		}})
	case "launcher":
		meta.Annotations, c.options["owner"] = map[string]string{events.SyncedAnnotation: c.options["synced"]}, c.words[0]
		objects = append(objects, &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Suspend: new(true)}})
	default:
		t.Fatalf("unknown command %q", verb)
	}
	for i := 0; c.options["owner"] != "" && i < len(objects); i++ {
		job := sim.Get(p.Sim, &mpi.MPIJob{ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: c.options["owner"]}})
		objects[i].SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(job, mpi.SchemeGroupVersionKind)})
	}
	return objects
}
