package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

func TestFailingWatchShowsEverywhere(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	var broken atomic.Bool
	broken.Store(true)
	muster := c.start(c.runBehind(func(w http.ResponseWriter, r *http.Request) (answered bool) {
		// One kind cannot be listed, one can be listed and not watched, and one hangs.
		if answered = broken.Load() && (strings.HasSuffix(r.URL.Path, "/queues") || (strings.HasSuffix(r.URL.Path, "/nodes") && r.URL.Query().Has("watch"))); answered {
			http.Error(w, "the conversion webhook is gone", http.StatusInternalServerError)
		}
		for broken.Load() && strings.HasSuffix(r.URL.Path, "/csinodes") && r.Context().Err() == nil {
			time.Sleep(100 * time.Millisecond)
		}
		return answered
	}, "--health-listen", "127.0.0.1:0"))
	muster.awaitLog("Leading")
	log, err := os.ReadFile(muster.logFile)
	c.must(err)
	health := fmt.Sprintf("http://%s", regexp.MustCompile(`metrics address=(\S+)`).FindSubmatch(log)[1])

	faults := []string{"The watch of queue objects has failed", "The watch of node objects", "The watch of csinode objects", "the conversion webhook is gone"}
	c.awaitStatus(faults...)
	c.expectFailure(append([]string{"doctor"}, c.whereTheLogIs()...), faults...)
	for _, fault := range faults {
		if answer := c.get(health + "/readyz"); !strings.Contains(answer, fault) {
			t.Errorf("/readyz lacks %q:\n%s", fault, answer)
		}
	}
	if metrics := c.get(health + "/metrics"); !strings.Contains(metrics, `muster_fault{cause="WatchFails",subject="queue"} 1`) || !strings.Contains(metrics, "\nmuster_ready 0") {
		t.Errorf("the metrics do not show the fault:\n%s", metrics)
	}

	broken.Store(false)
	c.play(oneNode)
	c.expectScheduling("mended")
	c.await("/readyz has no complaint", func() bool { return c.get(health+"/readyz") == "" })
	c.await("status has none", func() bool { return !strings.Contains(c.muster("status", "--data-dir", c.dataDir), "has failed") })
}

func TestFrozenServiceShowsInTheTools(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{Builtin: true}).withStage()
	if report := c.muster("doctor"); !strings.Contains(report, "Its services have leaders, and none reports a fault") {
		t.Errorf("doctor on a healthy cluster says:\n%s", report)
	}
	c.must(c.Signal("allocator", syscall.SIGSTOP))
	fault := []string{"The service allocator has had no leader", "no longer renews its Lease"}
	c.awaitStatus(fault...)
	c.expectFailure([]string{"doctor"}, fault...)
	c.must(c.Signal("allocator", syscall.SIGCONT))
	c.await("status has no complaint", func() bool { return !strings.Contains(c.muster("status"), "no leader") })
}

func TestDeniedWritesShowEverywhere(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	var denied atomic.Pointer[string]
	c.start(c.runBehind(func(_ http.ResponseWriter, r *http.Request) bool {
		if suffix := denied.Load(); suffix != nil && strings.HasSuffix(r.URL.Path, *suffix) {
			r.Header.Set("Impersonate-User", "powerless")
		}
		return false
	})).awaitLog("INFO Ready")
	c.play(oneNode)

	denied.Store(new("/podgroups/unread"))
	c.submit("unread", 2)
	c.play(`- {expect: [{pods: gang=unread, says: '.*confirming the PodGroup.*powerless.*'}], seconds: 60}`)

	denied.Store(new("/binding"))
	c.submit("unbound", 2)
	c.awaitStatus("The write POST pods/binding has been denied", `User "powerless" cannot create resource "pods/binding"`)
	denied.Store(nil)
	c.expectScheduling("mended")
	c.await("status has no complaint", func() bool { return !strings.Contains(c.muster("status", "--data-dir", c.dataDir), "has been denied") })
}

// An API server whose cache lags answers a list of "any version" from the past, here from before the job had pods.
func TestStaleListRestartsNoJob(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	stale, err := c.kube.CoreV1().RESTClient().Get().Resource("pods").SetHeader("Accept", "application/json").DoRaw(t.Context())
	c.must(err)
	first := c.run()
	c.play(oneNode + `
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: train}
    spec:
      policies: [{event: PodEvicted, action: RestartJob}]
      tasks: [{name: worker, replicas: 2, template: {spec: {containers: [{name: main, image: example.test/train}]}}}]
- expect: [{object: jobs.batch.volcano.sh/train, path: .status.running, matches: "2"}]`)
	first.stop()

	c.start(c.runBehind(func(w http.ResponseWriter, r *http.Request) (answered bool) {
		switch query := r.URL.Query(); {
		case query.Has("sendInitialEvents"):
			http.Error(w, "this cluster streams no lists", http.StatusUnprocessableEntity)
		case r.URL.Path == "/api/v1/pods" && query.Get("resourceVersion") == "0":
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(stale)
		default:
			return false
		}
		return true
	})).awaitLog("INFO Ready")
	c.expectScheduling("after")
	if gone := c.count("muster.watcher.gone"); gone > 0 {
		t.Errorf("the watcher said %d times that objects had gone", gone)
	}
	c.play(`- expect: [{object: jobs.batch.volcano.sh/train, path: .status.retryCount, matches: ""}]`)
}

// runBehind prepares a "muster run" whose requests go to intercept, and to the API server unless that has answered them.
func (c *cluster) runBehind(intercept func(http.ResponseWriter, *http.Request) (answered bool), flags ...string) *exec.Cmd {
	c.t.Helper()
	target, err := url.Parse(c.Config.Host)
	c.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(c.Config)
	c.must(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	c.t.Cleanup(server.Close)
	kubeconfig := c.Path("intercepted.kubeconfig")
	c.must(clientcmd.WriteToFile(front.Kubeconfig(api.Cluster{Server: server.URL}, ""), kubeconfig))
	cmd := c.command("muster", append([]string{"run", "--data-dir", c.dataDir}, flags...)...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig)
	return cmd
}
