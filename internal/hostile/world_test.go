package hostile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"runtime/debug"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/blame"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
)

// world is a tenant in the namespace "odd", and a node and a queue that it cannot name.
type world struct {
	*sim.Sim
	t         *testing.T
	manifests []*unstructured.Unstructured
	// submitted has the text that each manifest was last applied with.
	submitted map[*unstructured.Unstructured]string
}

func newWorld(t *testing.T, evict bool) *world {
	t.Helper()
	w := &world{t: t, submitted: map[*unstructured.Unstructured]string{}}
	list, err := blame.Parse(worldJSON())
	utilruntime.Must(err)
	for _, item := range list["items"].([]any) {
		w.manifests = append(w.manifests, &unstructured.Unstructured{Object: item.(map[string]any)})
	}
	settings, cores := sim.Settings(), sim.Cores()
	settings.Evict, settings.RunKinds, cores[events.Jobs] = evict, jobkind.KubeflowKinds(), jobcontroller.NewCore
	for service, newCore := range cores {
		cores[service] = func(state *cluster.State, settings events.Settings) core.Core {
			return watched{newCore(state, settings), w}
		}
	}
	w.Sim = sim.NewWith(settings, cores)
	node := sim.Node("safe", "cpu=0", "memory=0", "pods=1000000", "safe.test/seat=100")
	node.Labels = nil
	w.Apply(node, sim.Queue("safe"))
	return w
}

// watched fails the test if its core panics, whatever the driver would make of that.
type watched struct {
	core.Core
	w *world
}

func (c watched) Observe(changes *cluster.Changes) {
	defer c.w.failOnPanic()
	c.Core.Observe(changes)
}

func (c watched) Decide() []events.Event {
	defer c.w.failOnPanic()
	return c.Core.Decide()
}

func (w *world) failOnPanic() {
	if cause := recover(); cause != nil {
		w.t.Fatalf("panic: %.500v\n%s", fmt.Sprint(cause), debug.Stack())
	}
}

func (w *world) gang(namespace, name string) *cluster.Gang {
	return w.State.Gangs[types.NamespacedName{Namespace: namespace, Name: name}]
}

func (w *world) expectToRun(name string) {
	group := sim.PodGroup(name, 2)
	group.Spec.Queue = "safe"
	w.Apply(group, sim.Pod(name+"-0", name, "worker", "safe.test/seat=1"), sim.Pod(name+"-1", name, "worker", "safe.test/seat=1"))
	if gang := w.gang(sim.Namespace, name); gang.Tally[cluster.Bound] != 2 {
		w.t.Fatalf("the sound gang %q waits for %s", name, events.JSON(w.State.Why(gang)))
	}
}

func (w *world) spoil(d dice, manifest *unstructured.Unstructured) {
	identity := manifest.Object["metadata"].(map[string]any)
	name, namespace := identity["name"], identity["namespace"]
	for range 1 + d.IntN(3) {
		form := formOfKind(manifest.GroupVersionKind())
		part, _ := d.member(form)
		if _, set := manifest.Object["spec"]; set && d.IntN(2) == 0 {
			part = "spec"
		}
		manifest.Object[part] = d.spoil(manifest.Object[part], form.Properties[part])
	}
	if identity, _ = manifest.Object["metadata"].(map[string]any); identity == nil {
		identity = map[string]any{}
	}
	identity["name"], identity["namespace"], manifest.Object["metadata"] = name, namespace, identity
	w.t.Logf("%s %s: %s", manifest.GetKind(), name, longRuns.ReplaceAll(events.JSON(manifest.Object), []byte("$1...")))
}

// submit applies what has changed. Jobs go first, since others name their UIDs.
func (w *world) submit(manifests ...*unstructured.Unstructured) {
	for _, jobs := range []bool{true, false} {
		var objects []metav1.Object
		for _, manifest := range manifests {
			_, err := jobkind.Of(manifest)
			if (err == nil) == jobs && string(events.JSON(manifest.Object)) != w.submitted[manifest] {
				manifest.SetGeneration(manifest.GetGeneration() + 1)
				w.submitted[manifest] = string(events.JSON(manifest.Object))
				object := w.decode(manifest)
				if pod, is := object.(*corev1.Pod); is && sim.Get(w.Sim, pod) != nil {
					w.Delete(pod) // a pod cannot be edited so
				}
				w.checkFact(object)
				draw(manifest, object)
				objects = append(objects, object)
			}
		}
		w.Apply(objects...)
	}
}

// decode reads a manifest as the watcher's client of its kind does.
func (w *world) decode(manifest *unstructured.Unstructured) metav1.Object {
	text, kind := events.JSON(manifest.Object), manifest.GroupVersionKind()
	for _, job := range w.State.Jobs {
		if job.Job != nil {
			text = bytes.ReplaceAll(text, []byte("$"+job.Name), []byte(job.UID))
		}
	}
	var object any
	var err error
	switch job, notJob := jobkind.Of(manifest); {
	case notJob == nil && job.Name != events.KindMPI:
		object, _, err = unstructured.UnstructuredJSONScheme.Decode(text, nil, nil)
	case customForms()[kind] != nil:
		object, err = kube.DecodeCustom(text)
	default:
		object, err = decodeBuiltIn(text, builtInType(kind))
	}
	if err != nil {
		w.t.Fatalf("%s %s cannot be decoded: %v", kind.Kind, manifest.GetName(), err)
	}
	return object.(metav1.Object)
}

type protobuf interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func decodeBuiltIn(text []byte, as reflect.Type) (protobuf, error) {
	stored, read := reflect.New(as).Interface().(protobuf), reflect.New(as).Interface().(protobuf)
	if err := json.Unmarshal(text, stored); err != nil {
		return nil, err
	}
	wire, err := stored.Marshal()
	if err != nil {
		return nil, err
	}
	return read, read.Unmarshal(bytes.ReplaceAll(wire, []byte(notUTF8), []byte("\xff\xfe\xc0")))
}

// checkFact reads the object's fact with the standard library, as other programs do, and so with none of the log's leniency.
func (w *world) checkFact(object metav1.Object) {
	fact := watcher.Project(object)
	if fact == nil {
		return
	}
	text := events.JSON(fact)
	if err := json.Unmarshal(text, reflect.New(reflect.TypeOf(fact).Elem()).Interface()); err != nil {
		w.t.Fatalf("the fact of %s cannot be read: %v", object.GetName(), err)
	}
}

// draw makes the objects of a job that can be run, as job-controller's shell would.
func draw(manifest *unstructured.Unstructured, object metav1.Object) {
	var model *events.Job
	switch fact := watcher.Project(object).(type) {
	case *events.Job:
		model = fact
	case *events.MPIJob:
		model = fact.Job
	}
	if model == nil || model.Fault != "" {
		return
	}
	job, err := jobkind.Named(model.Kind).Decode(manifest)
	utilruntime.Must(err)
	drawn := blueprint.New(job, model, blueprint.Progress{})
	if drawn.Companions != nil {
		drawn.Companions()
	}
	for _, task := range model.Tasks {
		if task.Replicas > 0 {
			drawn.Pod(events.Slot{Task: task.Name, Index: task.Replicas - 1})
		}
	}
}
