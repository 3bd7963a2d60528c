package sandbox_test

import (
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/muster-scheduler/muster/tests/gangcheck"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

func TestOldAndSlowAPIServer(t *testing.T) {
	const latency = 50 * time.Millisecond
	s := sandboxtest.Start(t, sandbox.Options{Builtin: true, LeastPrivilege: true, EmulatedVersion: "1.30", Front: &front.Conditions{Latency: latency}})
	config, err := sandbox.LoadKubeconfig(s.FrontKubeconfig)
	must(t, err)
	slow := kubernetes.NewForConfigOrDie(config)
	shell := func(args ...string) string {
		output, _ := s.Command(t.Context(), "muster-sandbox", args...).CombinedOutput()
		return string(output)
	}

	t.Run("it is as old as asked", func(t *testing.T) {
		version, err := slow.ServerVersion()
		must(t, err)
		if version.EmulationMinor != "30" {
			t.Errorf("it emulates 1.%s", version.EmulationMinor)
		}
		if _, err := slow.ServerResourcesForGroupVersion("resource.k8s.io/v1"); !apierrors.IsNotFound(err) {
			t.Errorf("got %v for an API of 1.34", err)
		}
	})
	t.Run("a request takes at least the latency", func(t *testing.T) {
		began := time.Now()
		_, err := slow.ServerVersion()
		must(t, err)
		if took := time.Since(began); took < latency {
			t.Errorf("it took %s", took)
		}
	})
	t.Run("a stall holds up Muster, and not the test", func(t *testing.T) {
		stage, err := gangcheck.NewStage(t.Context(), s.Kubeconfig, gangcheck.Kubelet{})
		must(t, err)
		must(t, stage.Play(t.Context(), `- nodes: [{name: a}]`))
		must(t, s.Stall(t.Context(), time.Hour))
		must(t, stage.Play(t.Context(), `
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2}]}
- {hold: [{pods: gang=g, bound: 0}], seconds: 1}`))
		if output := shell("stall", "0"); output != "" {
			t.Fatal(output)
		}
		must(t, stage.Play(t.Context(), `- expect: [{pods: gang=g, bound: 2}]`))
	})
	t.Run("the shell changes the conditions", func(t *testing.T) {
		if output := shell("slow", "--api-slow-share=2"); !strings.Contains(output, "from 0 to 1") {
			t.Errorf("got %q for a share of 2", output)
		}
		shell("slow", "--api-throttled-share=1")
		if err := slow.RESTClient().Get().AbsPath("/version").MaxRetries(0).Do(t.Context()).Error(); !apierrors.IsTooManyRequests(err) {
			t.Errorf("got %v, want a 429", err)
		}
	})
	t.Run("expiry cuts a watch", func(t *testing.T) {
		must(t, s.Slow(t.Context(), front.Conditions{}))
		open, err := slow.CoreV1().Secrets(metav1.NamespaceDefault).Watch(t.Context(), metav1.ListOptions{})
		must(t, err)
		must(t, s.Slow(t.Context(), front.Conditions{ExpireWatches: true}))
		if event, isOpen := <-open.ResultChan(); isOpen && event.Type != watch.Error {
			t.Errorf("the watch goes on with %v", event)
		}
	})
	t.Run("only the administrator controls the front", func(t *testing.T) {
		if err := (front.Remote{Config: rest.AnonymousClientConfig(config)}).Stall(t.Context(), 0); !apierrors.IsForbidden(err) {
			t.Errorf("got %v", err)
		}
	})
}
