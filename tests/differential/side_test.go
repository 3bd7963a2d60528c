package differential_test

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

const jobName = "job"

var (
	podResource = corev1.SchemeGroupVersion.WithResource("pods")
	// parts are what a job is made of.
	parts = []schema.GroupVersionResource{
		podResource,
		{Version: "v1", Resource: "services"},
		{Version: "v1", Resource: "configmaps"},
		{Version: "v1", Resource: "secrets"},
		{Group: "batch", Version: "v1", Resource: "jobs"},
		{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"},
		{Group: "scheduling.volcano.sh", Version: "v1beta1", Resource: "podgroups"},
	}
	jobResources = map[string]schema.GroupVersionResource{
		"MPIJob":     {Group: "kubeflow.org", Version: "v2beta1", Resource: "mpijobs"},
		"PaddleJob":  {Group: "kubeflow.org", Version: "v1", Resource: "paddlejobs"},
		"PyTorchJob": {Group: "kubeflow.org", Version: "v1", Resource: "pytorchjobs"},
		"TFJob":      {Group: "kubeflow.org", Version: "v1", Resource: "tfjobs"},
	}
	shortContainer = regexp.MustCompile(`\$(mpi|paddle|pytorch|tensorflow)\b`)
)

// cluster is a sandbox, read through a cache because the test looks often.
type cluster struct {
	kube    kubernetes.Interface
	dynamic dynamic.Interface
	cache   dynamicinformer.DynamicSharedInformerFactory
}

func newCluster(t *testing.T, options sandbox.Options) *cluster {
	t.Helper()
	s := sandboxtest.Start(t, options)
	c := &cluster{kube: kubernetes.NewForConfigOrDie(s.Config), dynamic: dynamic.NewForConfigOrDie(s.Config)}
	c.cache = dynamicinformer.NewDynamicSharedInformerFactory(c.dynamic, 0)
	for _, resource := range parts {
		c.cache.ForResource(resource)
	}
	for _, resource := range jobResources {
		c.cache.ForResource(resource)
	}
	c.cache.Start(t.Context().Done())
	return c
}

// side is one transcript's namespace in one of the two clusters.
type side struct {
	*cluster
	namespace, kind string
}

func (c *cluster) newSide(t *testing.T, namespace string) *side {
	t.Helper()
	_, err := c.kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
	must(t, err)
	return &side{cluster: c, namespace: namespace}
}

// act takes one step:
//
//	create kind=KIND                   the input is the job, less its type and name; $NAME is a container of that name
//	patch                              the input is a merge patch of the job
//	end pod=PREFIX exit=N [reason=R]   the pods whose names go on so, after the job's, succeed or fail
//	delete pod=PREFIX
func (s *side) act(t *testing.T, step *datadriven.TestData) {
	t.Helper()
	step.MaybeScanArgs(t, "kind", &s.kind)
	jobs := s.dynamic.Resource(jobResources[s.kind]).Namespace(s.namespace)
	input, err := yaml.YAMLToJSON([]byte(shortContainer.ReplaceAllString(step.Input, "{name: $1, image: example.test/$1, resources: {limits: {cpu: 1}}}")))
	must(t, err)
	switch step.Cmd {
	case "create":
		var job unstructured.Unstructured
		must(t, yaml.Unmarshal(input, &job.Object))
		job.SetGroupVersionKind(jobResources[s.kind].GroupVersion().WithKind(s.kind))
		job.SetName(jobName)
		_, err = jobs.Create(t.Context(), &job, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	case "patch":
		_, err = jobs.Patch(t.Context(), jobName, types.MergePatchType, input, metav1.PatchOptions{})
	case "end", "delete":
		s.changePods(t, step)
	default:
		t.Fatalf("%s: unknown command %q", step.Pos, step.Cmd)
	}
	must(t, err)
}

func (s *side) changePods(t *testing.T, step *datadriven.TestData) {
	t.Helper()
	var prefix, reason string
	var exit int
	step.ScanArgs(t, "pod", &prefix)
	step.MaybeScanArgs(t, "exit", &exit)
	step.MaybeScanArgs(t, "reason", &reason)
	client, phase := s.kube.CoreV1().Pods(s.namespace), corev1.PodSucceeded
	if exit != 0 {
		phase = corev1.PodFailed
	}
	pods := slices.DeleteFunc(s.pods(), func(pod *corev1.Pod) bool { return !strings.HasPrefix(pod.Name, jobName+"-"+prefix) })
	if len(pods) == 0 {
		t.Fatalf("%s: there is no such pod", step.Pos)
	}
	for _, pod := range pods {
		if step.Cmd == "delete" {
			must(t, client.Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
			continue
		}
		patch := fmt.Appendf(nil, `{"status": {"phase": %q, "reason": %q, "conditions": [{"type": "Ready", "status": "False"}],
			"containerStatuses": [{"name": %q, "state": {"terminated": {"exitCode": %d}}}]}}`, phase, reason, pod.Spec.Containers[0].Name, exit)
		_, err := client.Patch(t.Context(), pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
		must(t, err)
	}
	// A pod that is replaced looks the same before and after, so the comparison must not start before.
	must(t, wait.PollUntilContextTimeout(t.Context(), steady/2, patience, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(s.pods(), func(pod *corev1.Pod) bool { return pod.UID == pods[0].UID && pod.Status.Phase == corev1.PodRunning }), nil
	}))
}

func (s *side) list(resource schema.GroupVersionResource) (objects []*unstructured.Unstructured) {
	listed, _ := s.cache.ForResource(resource).Lister().ByNamespace(s.namespace).List(labels.Everything()) // a cache does not fail
	for _, object := range listed {
		objects = append(objects, object.(*unstructured.Unstructured))
	}
	return objects
}

func listAs[T any](s *side, resource schema.GroupVersionResource) (typed []*T) {
	for _, object := range s.list(resource) {
		item := new(T)
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, item) == nil {
			typed = append(typed, item)
		}
	}
	return typed
}

func (s *side) pods() []*corev1.Pod {
	return slices.SortedFunc(slices.Values(listAs[corev1.Pod](s, podResource)), func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(stableName(a), stableName(b)), cmp.Compare(a.Status.Phase, b.Status.Phase))
	})
}

func (s *side) conditions() (conditions []metav1.Condition) {
	type job struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	for _, job := range listAs[job](s, jobResources[s.kind]) {
		conditions = append(conditions, job.Status.Conditions...)
	}
	return conditions
}

// stableName leaves out the random end of a launcher pod's name.
func stableName(object metav1.Object) string {
	return cmp.Or(strings.TrimSuffix(object.GetGenerateName(), "-"), object.GetName())
}
