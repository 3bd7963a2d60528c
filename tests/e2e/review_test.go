package e2e_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

var reviewedKinds = map[string]schema.GroupVersionResource{
	"Queue":      queues,
	"Job":        {Group: "batch.volcano.sh", Version: "v1alpha1", Resource: "jobs"},
	"MPIJob":     mpiJobs,
	"PyTorchJob": {Group: "kubeflow.org", Version: "v1", Resource: "pytorchjobs"},
	"TFJob":      {Group: "kubeflow.org", Version: "v1", Resource: "tfjobs"},
}

// TestJobsAreReviewed plays testdata/review. A step is "create", "patch" or "close", a kind and a name, and
// its input is a spec, in which $NAME stands for a template with one container of that name. The answer is what
// kubectl would print, and with "show" also the stored spec. "stop" and "start" act on Muster.
func TestJobsAreReviewed(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	const kinds = "--run-kinds=MPIJob,PyTorchJob"
	var muster *process
	datadriven.RunTest(t, "testdata/review", func(t *testing.T, step *datadriven.TestData) string {
		t.Helper()
		switch step.Cmd {
		case "start":
			muster = c.run(kinds)
			c.await("the API server calls the webhooks", func() bool {
				return strings.Contains(c.send(t, "try", "Job", "probe", "{queue: nowhere, tasks: [{name: a, replicas: 1, $main}]}", false), "denied")
			})
		case "stop":
			muster.stop()
		case "close":
			c.play(fmt.Sprintf(`- patch: {object: queues.scheduling.volcano.sh/%s, subresource: status, with: {status: {state: Closed}}}`, step.CmdArgs[1].Key))
		default:
			return c.send(t, step.Cmd, step.CmdArgs[0].Key, step.CmdArgs[1].Key, step.Input, step.HasArg("show"))
		}
		return ""
	})
}

var shortTemplate = regexp.MustCompile(`\$(\w+)`)

// printed collects what kubectl would print.
type printed struct{ strings.Builder }

func (p *printed) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	fmt.Fprintln(p, "Warning:", text)
}

// send returns the answer to "create", "patch" or "try", which is a create in a dry run.
func (c *cluster) send(t *testing.T, verb, kind, name, spec string, show bool) string {
	t.Helper()
	var out printed
	config := rest.CopyConfig(c.Config)
	config.WarningHandlerWithContext = &out
	namespace := c.stage.Namespace()
	if kind == "Queue" {
		namespace = ""
	}
	client := dynamic.NewForConfigOrDie(config).Resource(reviewedKinds[kind]).Namespace(namespace)

	var members map[string]any
	c.must(yaml.Unmarshal([]byte(shortTemplate.ReplaceAllString(spec, "template: {spec: {containers: [{name: $1, image: example.test/$1}]}}")), &members))
	object := &unstructured.Unstructured{Object: map[string]any{"spec": members}}
	object.SetGroupVersionKind(reviewedKinds[kind].GroupVersion().WithKind(kind))
	object.SetName(name)
	var err error
	switch verb {
	case "patch":
		patch, _ := object.MarshalJSON()
		object, err = client.Patch(t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
	case "try":
		object, err = client.Create(t.Context(), object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	case "create":
		object, err = client.Create(t.Context(), object, metav1.CreateOptions{})
	default:
		t.Fatalf("unknown command %q", verb)
	}
	if err != nil {
		fmt.Fprintln(&out, err)
	} else if show {
		c.must(json.NewEncoder(&out).Encode(object.Object["spec"]))
	}
	return cmp.Or(out.String(), "ok")
}
