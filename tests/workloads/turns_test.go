package workloads_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/tests/gangcheck"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

// atOnce is how many workloads the cluster holds.
const atOnce = 2

// kind is a manifest, and the life of what it describes.
type kind struct {
	name  string
	files fs.FS
	file  string
	spec  string // YAML that overrides fields of its spec

	pods  int    // how many run when it is whole
	first string // selects the pods of an earlier step, which succeed as soon as they run
	last  string // selects the pods whose success ends it; a service has none, and is deleted
	// A job that has ended has the outcome in this field of its status.
	outcomeField, outcome string
}

// workload is an object of some kind. The names of its pods begin with its own.
type workload struct {
	kind
	object *unstructured.Unstructured
}

// turns is a cluster of four nodes with more workloads than it holds.
type turns struct {
	t      *testing.T
	client client.Client
	stage  *gangcheck.Stage
}

// takeTurns submits all the workloads at once. Until none is left, the cluster must fill with whole ones, of which one then ends.
func takeTurns(t *testing.T, s *sandbox.Sandbox, kinds ...kind) {
	t.Helper()
	stage, err := gangcheck.NewStage(t.Context(), s.Kubeconfig, gangcheck.Kubelet{})
	must(t, err)
	t.Cleanup(func() { stage.Clear(context.WithoutCancel(t.Context())) })
	c, err := client.New(s.Config, client.Options{})
	must(t, err)
	run := turns{t: t, client: client.NewNamespacedClient(c, stage.Namespace()), stage: stage}

	var left []*workload
	for i, k := range kinds {
		left = append(left, run.submit(k, fmt.Sprint(k.name, i)))
	}
	// The nodes come last, so that all the workloads compete for them however slow a controller is.
	await(t, "every workload has a pod", func() error {
		pods := run.pods()
		if at := slices.IndexFunc(left, func(w *workload) bool { return w.own(pods) == nil }); at >= 0 {
			return fmt.Errorf("%s has none", left[at].object.GetName())
		}
		return nil
	})
	must(t, stage.Play(t.Context(), `[nodes: [{name: gpu, count: 4, has: {nvidia.com/gpu: 8}}]]`))
	for len(left) > 0 {
		var whole []*workload
		await(t, "the cluster is full of whole workloads", func() (err error) {
			whole, err = run.whole(left)
			return err
		})
		run.end(whole[0])
		left = slices.DeleteFunc(left, func(w *workload) bool { return w == whole[0] })
	}
}

func (r turns) submit(k kind, name string) *workload {
	objects, err := sandbox.ReadManifest(k.files, k.file)
	must(r.t, err)
	object := objects[0]
	object.SetName(name)
	spec, _, err := unstructured.NestedMap(object.Object, "spec")
	must(r.t, errors.Join(err, yaml.Unmarshal([]byte("{"+k.spec+"}"), &spec)))
	object.Object["spec"] = spec
	must(r.t, r.client.Create(r.t.Context(), object))
	r.t.Cleanup(func() {
		must(r.t, client.IgnoreNotFound(r.client.Delete(context.WithoutCancel(r.t.Context()), object)))
	})
	return &workload{kind: k, object: object}
}

// whole returns the workloads that have all their pods, or says where the pods are if those are fewer than the cluster holds.
func (r turns) whole(left []*workload) (whole []*workload, err error) {
	pods := r.pods()
	for _, w := range left {
		running := 0
		for _, pod := range w.own(pods) {
			if r.selects(w.first, pod) {
				r.succeed(pod)
			} else if pod.Status.Phase == corev1.PodRunning {
				running++
			}
		}
		if running == w.pods {
			whole = append(whole, w)
		}
	}
	if want := min(atOnce, len(left)); len(whole) != want {
		return nil, errors.Join(fmt.Errorf("%d are whole, want %d", len(whole), want), errors.New(describe(pods)))
	}
	return whole, nil
}

func (r turns) end(w *workload) {
	if w.last == "" {
		must(r.t, r.client.Delete(r.t.Context(), w.object))
		return
	}
	for _, pod := range w.own(r.pods()) {
		if r.selects(w.last, pod) {
			r.succeed(pod)
		}
	}
	await(r.t, w.object.GetName()+" has ended", func() error {
		must(r.t, r.client.Get(r.t.Context(), client.ObjectKeyFromObject(w.object), w.object))
		if got, _, _ := unstructured.NestedString(w.object.Object, "status", w.outcomeField); got != w.outcome {
			return fmt.Errorf("its %s is %q, want %q", w.outcomeField, got, w.outcome)
		}
		return nil
	})
}

func (r turns) pods() []corev1.Pod {
	var list corev1.PodList
	must(r.t, r.client.List(r.t.Context(), &list))
	return list.Items
}

func (w *workload) own(pods []corev1.Pod) (own []corev1.Pod) {
	for _, pod := range pods {
		if strings.HasPrefix(pod.Name, w.object.GetName()+"-") {
			own = append(own, pod)
		}
	}
	return own
}

func (r turns) selects(selector string, pod corev1.Pod) bool {
	parsed, err := labels.Parse(selector)
	must(r.t, err)
	return selector != "" && parsed.Matches(labels.Set(pod.Labels))
}

// succeed ends a pod, if it runs.
func (r turns) succeed(pod corev1.Pod) {
	if pod.Status.Phase == corev1.PodRunning {
		patch := client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"phase":"Succeeded","conditions":[{"type":"Ready","status":"False"}]}}`))
		must(r.t, r.client.Status().Patch(r.t.Context(), &pod, patch))
	}
}

func describe(pods []corev1.Pod) string {
	var text strings.Builder
	for _, pod := range pods {
		fmt.Fprintln(&text, pod.Name, pod.Status.Phase, pod.Spec.NodeName)
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled && condition.Message != "" {
				fmt.Fprintln(&text, "   ", condition.Message)
			}
		}
	}
	return text.String()
}
