package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

// stage is a simulated cluster that a transcript builds:
//
//	nodes PREFIX count=N [AMOUNT...]     queue NAME [AMOUNT...]     class NAME value=N
//	gang NAME [min=N] [pods=N] [queue=Q] [class=C] [ns=NAMESPACE] [AMOUNT...]
//	mpijob NAME pods=N [AMOUNT...]       edit NODE-OR-POD...        delete GANG
//	advance DURATION                     refuse POD... (to bind or evict them)
//	jobset NAME (with its metadata and spec below)      replicaset NAME (likewise)
//	budget NAME (for the pods with the label gang=NAME; it allows no eviction, unless its status below does)
//	job NAME (of any kind, with its manifest below: it gets its PodGroup and its first pods)     ready GANG
//	owned GANG KIND-OR-POD (gives its pods a controller)
//	ungroup GANG (deletes its PodGroup)      regroup GANG (edits it)      unqueue QUEUE (deletes it)
//	load EXPORT (in place of the cluster's log, for what only real controllers do)
//
// The lines below a command are YAML that is laid over its nodes, queue, class or pods or, after "group:", its PodGroup.
type stage struct {
	*sim.Sim
	t *testing.T
	// gangs has the objects of each.
	gangs map[string][]metav1.Object
}

func newStage(t *testing.T, settings events.Settings) *stage {
	t.Helper()
	cores := sim.Cores()
	if len(settings.RunKinds) > 0 {
		cores[events.Jobs] = jobcontroller.NewCore
	}
	return &stage{Sim: sim.NewWith(settings, cores), t: t, gangs: map[string][]metav1.Object{}}
}

func (s *stage) play(verb string, o sim.Command) {
	switch name := o.Words[0]; verb {
	case "nodes":
		var nodes []metav1.Object
		for i := range o.Number("count") {
			nodes = append(nodes, s.overlaid(sim.Node(fmt.Sprint(name, i), o.Amounts...), o.Overlay))
		}
		s.Apply(nodes...)
	case "queue":
		s.Apply(s.overlaid(sim.Queue(name, o.Amounts...), o.Overlay))
	case "class":
		s.Apply(s.overlaid(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: int32(o.Number("value"))}, o.Overlay))
	case "budget":
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{"gang": name}}
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: name}, Spec: policyv1.PodDisruptionBudgetSpec{Selector: selector}}
		s.Apply(s.overlaid(budget, o.Overlay))
	case "job":
		s.job(name, o.Overlay)
	case "ready":
		s.editMembers(name, func(pod *corev1.Pod) {
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
		})
	case "owned":
		owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: o.Words[1], Name: name, UID: "owner", Controller: new(true)}
		if pod := sim.Get(s.Sim, sim.Pod(o.Words[1], "", "")); pod != nil {
			owner = *metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))
		}
		s.editMembers(name, func(pod *corev1.Pod) { pod.OwnerReferences = []metav1.OwnerReference{owner} })
	case "ungroup":
		s.Delete(s.gangs[name][0])
	case "unqueue":
		s.Delete(sim.Get(s.Sim, sim.Queue(name)))
	case "regroup":
		s.Apply(s.overlaid(sim.Get(s.Sim, sim.PodGroup(name, 0)).DeepCopy(), o.Overlay))
	case "gang":
		s.gangs[name] = s.gang(name, o)
		s.Apply(s.gangs[name]...)
	case "mpijob":
		s.mpiJob(name, o)
	case "jobset":
		set := &unstructured.Unstructured{}
		must(s.t, yaml.Unmarshal([]byte(o.Overlay), &set.Object))
		set.SetGroupVersionKind(schema.FromAPIVersionAndKind(events.JobSetAPIVersion, events.JobSetKind))
		set.SetNamespace(sim.Namespace)
		set.SetName(name)
		s.Apply(set)
	case "replicaset":
		s.Apply(s.overlaid(&appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: name}}, o.Overlay))
	case "edit":
		for _, name := range o.Words {
			if node := sim.Get(s.Sim, sim.Node(name)); node != nil {
				s.Apply(s.overlaid(node.DeepCopy(), o.Overlay))
			} else {
				s.Apply(s.overlaid(sim.Get(s.Sim, sim.Pod(name, "", "")).DeepCopy(), o.Overlay))
			}
		}
	case "delete":
		s.Delete(s.gangs[name]...)
	case "refuse":
		s.Refuse = func(pod *corev1.Pod, _ string) bool { return slices.Contains(o.Words, pod.Name) }
	case "load":
		s.Log = nil
		for record, err := range eventlog.ReadExport(strings.NewReader(read(s.t, name))) {
			must(s.t, err)
			s.Log = append(s.Log, record)
		}
	case "advance":
		by, err := time.ParseDuration(name)
		must(s.t, err)
		s.Advance(by)
	default:
		s.t.Fatalf("unknown command %q", verb)
	}
}

func (s *stage) overlaid(object metav1.Object, overlay string) metav1.Object {
	must(s.t, yaml.UnmarshalStrict([]byte(overlay), object))
	return object
}

// gang has a PodGroup if it has a minimum. One with no pods has their sum as its minResources.
func (s *stage) gang(name string, o sim.Command) (objects []metav1.Object) {
	podOverlay, groupOverlay, _ := strings.Cut(o.Overlay, "group:")
	if o.Number("min") > 0 {
		group := sim.PodGroup(name, o.Number("min"))
		if group.Spec.Queue, group.Spec.PriorityClassName = o.Options["queue"], o.Options["class"]; o.Number("pods") == 0 {
			group.Spec.MinResources = new(sim.Resources(o.Amounts...))
		}
		objects = append(objects, s.overlaid(group, groupOverlay))
	}
	for i := range o.Number("pods") {
		objects = append(objects, s.overlaid(sim.Pod(fmt.Sprint(name, "-", i), name, "worker", o.Amounts...), podOverlay))
	}
	for i := 0; o.Options["ns"] != "" && i < len(objects); i++ {
		objects[i].SetNamespace(o.Options["ns"])
	}
	return objects
}

// mpiJob makes a gated job and all that its operator would, with workers that do not turn Ready by themselves.
func (s *stage) mpiJob(name string, o sim.Command) {
	job := sim.GatedMPIJob(name, o.Number("pods"), &corev1.Pod{}, sim.Pod("", "", "", "cpu=1"))
	meta := job.ObjectMeta
	s.Apply(job)
	meta.Annotations, o.Options["min"] = map[string]string{events.SyncedAnnotation: "1"}, strconv.Itoa(o.Number("pods")+1)
	owned := append(s.gang(name, o), &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Suspend: new(true)}})
	for _, object := range owned {
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(job, mpi.SchemeGroupVersionKind)})
	}
	s.Apply(owned...)
}

func (s *stage) editMembers(gang string, edit func(*corev1.Pod)) {
	for _, object := range s.gangs[gang] {
		if pod, isPod := object.(*corev1.Pod); isPod {
			pod = sim.Get(s.Sim, pod).DeepCopy()
			edit(pod)
			s.Apply(pod)
		}
	}
}

func (s *stage) job(name, manifest string) {
	given := &unstructured.Unstructured{}
	must(s.t, yaml.Unmarshal([]byte(manifest), given))
	given.SetNamespace(sim.Namespace)
	given.SetName(name)
	s.Apply(given)
	kind, err := jobkind.Of(given)
	must(s.t, err)
	job, err := kind.Decode(given)
	must(s.t, err)
	model := s.State.Jobs[given.GetUID()].Job
	if model.Fault != "" {
		s.t.Fatal(model.Fault)
	}
	drawn := blueprint.New(job, model, blueprint.Progress{})
	drawn.Group.Name = name // a pretend UID in it would not be anonymized as a real one is
	s.Apply(drawn.Group)
	s.gangs[name] = []metav1.Object{drawn.Group, given}
	for _, task := range model.Tasks {
		for index := range task.Replicas {
			pod := watcher.WithDefaults(drawn.Pod(events.Slot{Task: task.Name, Index: index}))
			pod.Annotations[scheduling.KubeGroupNameAnnotationKey] = name
			s.gangs[name] = append(s.gangs[name], pod)
		}
	}
	s.Apply(s.gangs[name][2:]...)
}
