package e2e_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

// Each request to the webhook hangs for longer than a step may take, so the good job must wait for none of them.
func TestHangingWebhookHoldsUpOnlyItsNamespaces(t *testing.T) {
	t.Parallel()
	shared := startSandbox(t, sandbox.Options{Builtin: true})
	onStage := func() *cluster { return new(*shared).withStage() }
	good, creates, binds := onStage(), onStage(), onStage()
	good.play(`- nodes: [{name: a, count: 3}]`)
	hungCreates, hungBinds := creates.hangOn("pods"), binds.hangOn("pods/binding")

	const job = `
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: "$each"}
    spec: {tasks: [{name: w, replicas: 20, template: {spec: {containers: [{name: main, image: example.test/idle}]}}}]}
  each: [%s]`
	creates.play(fmt.Sprintf(job, "a, b, c, d, e, f, g, h, i, j"))
	binds.play(`- gang: {name: g, spec: {minMember: 200}, roles: [{name: worker, replicas: 200}]}`)
	good.await("creates and binds hang", func() bool { return hungCreates.Load() >= 64 && hungBinds.Load() >= 64 })

	good.play(fmt.Sprintf(job, "good") + `
- gang: {name: too-big, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 100}}]}
- expect:
  - {object: jobs.batch.volcano.sh/good, path: .status.running, matches: "20"}
  - {pods: gang=too-big, says: 'Unschedulable: .*'}
  - {events: reason=FailedScheduling}
  seconds: 25`)
	binds.play(`- expect: [{pods: gang=g, bound: 0}]`)
}

// hangOn sends the creates of a resource in the stage's namespace to a webhook that never answers, and counts them.
func (c *cluster) hangOn(resource string) *atomic.Int32 {
	c.t.Helper()
	var hung atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if review, _ := io.ReadAll(request.Body); strings.Contains(string(review), `"name":"probe"`) {
			http.Error(w, "in force", http.StatusTeapot)
			return
		}
		hung.Add(1)
		select {
		case <-request.Context().Done():
		case <-c.t.Context().Done():
		}
	}))
	c.t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	c.play(fmt.Sprintf(`
- create:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: $namespace}
    webhooks:
    - name: hangs.example.test
      clientConfig: {url: %q, caBundle: %s}
      namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $namespace}}
      rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [%s]}]
      timeoutSeconds: 30
      sideEffects: None
      admissionReviewVersions: [v1]`, server.URL, base64.StdEncoding.EncodeToString(authority), resource))
	c.await("the webhook is in force", func() bool {
		pods, probe, dryRun := c.kube.CoreV1().Pods(c.stage.Namespace()), metav1.ObjectMeta{Name: "probe"}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		_, createErr := pods.Create(c.t.Context(), &corev1.Pod{ObjectMeta: probe, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "idle"}}}}, dryRun)
		bindErr := pods.Bind(c.t.Context(), &corev1.Binding{ObjectMeta: probe, Target: corev1.ObjectReference{Kind: "Node", Name: "a-0"}}, dryRun)
		return strings.Contains(fmt.Sprint(createErr, bindErr), "hangs.example.test")
	})
	return &hung
}
