// Package workloads_test runs the real controllers of JobSet, LeaderWorkerSet and KubeRay against Muster.
// They run in this process, so that bin/muster-sandbox need not link them.
package workloads_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

// patience bounds every wait. It is no claim about speed.
const patience = time.Minute

// startCluster returns a sandbox with no nodes, in which the operators run. Its log is replayed when the test ends.
func startCluster(t *testing.T) *sandbox.Sandbox {
	t.Helper()
	s := sandboxtest.Start(t, sandbox.Options{Builtin: true, Evict: true, LeastPrivilege: true})
	logFile, err := os.Create(s.LogFile("operators"))
	must(t, err)
	t.Cleanup(func() { logFile.Close() })
	log.SetLogger(textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(logFile))))
	for _, o := range operators {
		o.start(t, s)
	}
	// The garbage collector would take half a minute to notice the new CRDs. The sandbox starts it again.
	must(t, s.Signal("controllers", syscall.SIGTERM))
	t.Cleanup(func() { verifyReplay(t, s) })
	return s
}

func (o operator) start(t *testing.T, s *sandbox.Sandbox) {
	t.Helper()
	found, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", o.module).Output()
	must(t, err)
	inModule := func(names []string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(strings.TrimSpace(string(found)), name))
		}
		return paths
	}
	_, err = envtest.InstallCRDs(s.Config, envtest.CRDInstallOptions{Paths: inModule(o.crds), ErrorIfPathMissing: true, MaxTime: patience})
	must(t, err)

	hooks := envtest.WebhookInstallOptions{Paths: inModule(o.webhooks), LocalServingHost: "127.0.0.1", MaxTime: patience}
	must(t, hooks.PrepWithoutInstalling())
	t.Cleanup(func() { must(t, hooks.Cleanup()) })
	o.customize(&hooks)

	kinds := runtime.NewScheme()
	must(t, errors.Join(scheme.AddToScheme(kinds), scheduling.AddToScheme(kinds), o.addToScheme(kinds)))
	server := webhook.NewServer(webhook.Options{Host: hooks.LocalServingHost, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir})
	m, err := manager.New(s.Config, manager.Options{
		Scheme:        kinds,
		WebhookServer: server,
		Metrics:       metricsserver.Options{BindAddress: "0"},          // no listener
		Controller:    config.Controller{SkipNameValidation: new(true)}, // two operators have one that is called "pod"
	})
	must(t, err)
	must(t, o.setUp(t.Context(), m))
	stopped := make(chan error, 1)
	go func() { stopped <- m.Start(t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })
	if o.webhooks != nil {
		await(t, o.module+" serves its webhooks", func() error { return server.StartedChecker()(nil) })
		must(t, hooks.Install(s.Config))
	}
}

// customize does what matters here of the operator's kustomization: its webhooks get their own names, and see only its own pods.
func (o operator) customize(hooks *envtest.WebhookInstallOptions) {
	selector := func(rules []admissionv1.RuleWithOperations) *metav1.LabelSelector {
		if !slices.Contains(rules[0].Resources, "pods") {
			return nil
		}
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: o.podLabel, Operator: metav1.LabelSelectorOpExists}}}
	}
	for _, c := range hooks.MutatingWebhooks {
		c.Name = path.Base(o.module)
		for i, hook := range c.Webhooks {
			c.Webhooks[i].ObjectSelector = selector(hook.Rules)
		}
	}
	for _, c := range hooks.ValidatingWebhooks {
		c.Name = path.Base(o.module)
		for i, hook := range c.Webhooks {
			c.Webhooks[i].ObjectSelector = selector(hook.Rules)
		}
	}
}

// awaitNoPods removes those that a controller made while the last stage was being cleared, and that now have no kubelet.
func awaitNoPods(t *testing.T, s *sandbox.Sandbox) {
	t.Helper()
	c, err := client.New(s.Config, client.Options{})
	must(t, err)
	await(t, "the pods of earlier tests have gone", func() error {
		var pods corev1.PodList
		must(t, c.List(t.Context(), &pods))
		for _, pod := range pods.Items {
			must(t, client.IgnoreNotFound(c.Delete(t.Context(), &pod, client.GracePeriodSeconds(0))))
		}
		if len(pods.Items) > 0 {
			return errors.New(describe(pods.Items))
		}
		return nil
	})
}

func verifyReplay(t *testing.T, s *sandbox.Sandbox) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
	defer cancel()
	if output, err := s.Command(ctx, "muster", "replay", "--verify").CombinedOutput(); err != nil {
		t.Errorf("muster replay --verify: %v\n%s", err, output)
	}
	if t.Failed() {
		timeline, err := s.Command(ctx, "muster", "replay", "-A").CombinedOutput()
		t.Logf("muster replay: %v\n%s", err, timeline)
	}
}

// await waits until the check passes, and otherwise fails with its last complaint.
func await(t *testing.T, what string, check func() error) {
	t.Helper()
	var complaint error
	err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		complaint = check()
		return complaint == nil, nil
	})
	if err != nil {
		must(t, fmt.Errorf("waiting until %s: %w", what, errors.Join(complaint, err)))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
