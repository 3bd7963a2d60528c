package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/telemetry"
)

func makeReady(s *sim.Sim, name string) {
	pod := sim.Get(s, sim.Pod(name, name, "worker")).DeepCopy()
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	s.Apply(pod)
}

func named(spans []sdktrace.ReadOnlySpan, name string) []sdktrace.ReadOnlySpan {
	return slices.DeleteFunc(slices.Clone(spans), func(span sdktrace.ReadOnlySpan) bool { return span.Name() != name })
}

func TestStagesOutlastTheWatcherThatSawThemBegin(t *testing.T) {
	s := sim.New(events.Settings{})
	first, second := newLeader(t, events.Watcher), newProcess(t, events.Watcher)
	submit(s, "g", "late", "gpu=8")
	s.Advance(time.Minute)
	s.Apply(sim.Queue("late"))
	first.catchUp(t, s)
	second.catchUp(t, s)
	second.Leading(events.Watcher)
	s.Advance(time.Hour)
	s.Apply(sim.Node("a", "gpu=8"))
	s.Advance(time.Second)
	makeReady(s, "g")
	s.Delete(sim.PodGroup("g", 1))
	second.catchUp(t, s)

	spans := append(first.spans(), second.spans()...)
	root := spans[len(spans)-1].SpanContext()
	var got []string
	for _, span := range spans {
		got = append(got, fmt.Sprint(span.Name(), " ", span.EndTime().Sub(span.StartTime()).Round(time.Second)))
		if span.Name() != "gang" && !span.Parent().Equal(root) {
			t.Errorf("%q is no child of the root", span.Name())
		}
	}
	if want := []string{"wait for admission 1m0s", "wait for nodes 1h0m0s", "wait for Ready 1s", "gang 1h1m1s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGangThatIsDeletedWhileItWaitsHasARoot(t *testing.T) {
	s := sim.New(events.Settings{})
	for range 2 {
		submit(s, "g", "default", "gpu=8")
		s.Delete(sim.PodGroup("g", 1))
	}
	watcher := newLeader(t, events.Watcher)
	watcher.catchUp(t, s)
	roots := named(watcher.spans(), "gang")
	if len(roots) != 2 || roots[0].SpanContext().TraceID() == roots[1].SpanContext().TraceID() ||
		!slices.Contains(roots[0].Attributes(), attribute.String("muster.outcome", "deleted")) {
		t.Errorf("got %d roots, want a trace that ends in deletion for each PodGroup of the name", len(roots))
	}
}

func TestProcessesSampleTheSameGangs(t *testing.T) {
	t.Setenv("OTEL_TRACES_SAMPLER", "parentbased_traceidratio")
	t.Setenv("OTEL_TRACES_SAMPLER_ARG", "0.25")
	s := sim.New(events.Settings{})
	s.Apply(sim.Node("a"))
	for i := range 100 {
		submit(s, fmt.Sprint("g", i), "default")
		makeReady(s, fmt.Sprint("g", i))
	}
	sampled := func(service events.Service) (traces cluster.Set[trace.TraceID]) {
		p := newLeader(t, service)
		p.catchUp(t, s)
		for _, span := range p.spans() {
			traces.Add(span.SpanContext().TraceID())
		}
		return traces
	}
	roots, decisions := sampled(events.Watcher), sampled(events.Allocator)
	if len(roots) < 15 || len(roots) > 35 || fmt.Sprint(roots) != fmt.Sprint(decisions) {
		t.Errorf("the watcher sampled %d gangs and the allocator %d, want the same quarter of 100", len(roots), len(decisions))
	}
}

func TestWritesJoinTheTraceUntilTheGangStarts(t *testing.T) {
	s := sim.New(events.Settings{})
	s.Apply(sim.Node("a"))
	submit(s, "g", "default")
	allocator := newLeader(t, events.Allocator)
	write := func(verb string) {
		allocator.catchUp(t, s)
		pod := sim.Get(s, sim.Pod("g", "g", "worker"))
		_ = allocator.Writing(verb, pod.UID, func(context.Context) error { return errors.New("refused") })(t.Context())
	}
	write("early")
	makeReady(s, "g")
	write("late")
	spans := allocator.spans()
	root, early, late := named(spans, "decide placement")[0].Parent(), named(spans, "early")[0], named(spans, "late")[0]
	if !early.Parent().Equal(root) || early.Status().Code != codes.Error {
		t.Errorf("the early write has parent %v and status %v, want a failure under the root", early.Parent(), early.Status())
	}
	if late.Parent().IsValid() || len(late.Links()) != 1 || !late.Links()[0].SpanContext.Equal(root) {
		t.Errorf("the late write has parent %v and links %v, want only a link to the root", late.Parent(), late.Links())
	}
}

func TestStepsOfAJobJoinTheTraceOfItsLaterPodGroup(t *testing.T) {
	s := sim.New(events.Settings{})
	kind := batch.SchemeGroupVersion.WithKind("Job")
	newJob := func(name string) metav1.Object {
		job := &unstructured.Unstructured{}
		job.SetGroupVersionKind(kind)
		job.SetName(name)
		return job
	}
	lucky, lonely := newJob("lucky"), newJob("lonely")
	s.Apply(lucky, lonely)
	admission := newLeader(t, events.Admission)
	admission.catchUp(t, s)
	for _, job := range []metav1.Object{lucky, lonely} {
		_ = admission.Writing(job.GetName(), job.GetUID(), func(context.Context) error { return nil })(t.Context())
	}
	group := sim.PodGroup("lucky", 1)
	group.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(lucky, kind)}
	s.Apply(group)
	admission.catchUp(t, s)
	spans := admission.spans()
	if root := named(spans, "decide phase")[0].Parent(); !named(spans, "lucky")[0].Parent().Equal(root) {
		t.Error("the write that came before the PodGroup is not in its trace")
	}
	if alone := named(spans, "lonely"); len(alone) != 1 || alone[0].Parent().IsValid() {
		t.Errorf("a job that never has a PodGroup has %d spans, want one with no parent", len(alone))
	}
}

func TestNilMonitorAllocatesNothing(t *testing.T) {
	var off *telemetry.Monitor
	decisions := []events.Event{&events.Wait{}}
	write := func(context.Context) error { return nil }
	if allocations := testing.AllocsPerRun(10, func() {
		off.Recording(events.Allocator, 1, decisions)(off.Writing("bind", "uid", write)(t.Context()))
	}); allocations != 0 {
		t.Errorf("a round and a write took %v allocations", allocations)
	}
}
