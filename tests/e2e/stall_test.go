package e2e_test

import (
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

func TestSlowAPIServerCostsNoTermAndNoList(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{Builtin: true, Front: &front.Conditions{}}).withStage()
	standbys := []*process{c.start(c.command("muster", "watcher")), c.start(c.command("muster", "allocator"))}
	for _, standby := range standbys {
		standby.awaitLog("Standing by")
	}
	c.play(oneNode)
	c.expectScheduling("before")
	lists := c.listsOf("csinodes")

	c.must(c.Stall(t.Context(), 30*time.Second))
	c.submit("during", 2)
	c.awaitStatus("The Lease of allocator has been out of reach", "the API server does not answer")
	c.expectRunning("during", 2)

	c.must(c.Slow(t.Context(), front.Conditions{Latency: 3100 * time.Millisecond}))
	c.submit("slowly", 2)
	c.play(`- {expect: [{pods: gang=slowly, bound: 2}], seconds: 60}`)

	// Each leader has had a slow renewal or two by the end of this.
	c.must(c.Slow(t.Context(), front.Conditions{SlowShare: 0.1, SlowMin: 5 * time.Second, SlowMax: 6 * time.Second}))
	c.play(`- {hold: [{pods: gang=slowly, bound: 2}], seconds: 15}`)

	for _, s := range services {
		if terms := c.terms(s); terms != 1 {
			t.Errorf("%s has had %d terms", s.command, terms)
		}
	}
	if now := c.listsOf("csinodes"); !slices.Equal(now, lists) {
		t.Errorf("the watcher listed again: the API server's counts went from %q to %q", lists, now)
	}
	if status := c.muster("status"); strings.Contains(status, "out of reach") {
		t.Errorf("the fault outlasted the stall:\n%s", status)
	}

	c.must(c.Slow(t.Context(), front.Conditions{Latency: 2100 * time.Millisecond}))
	c.must(c.Signal("allocator", syscall.SIGSTOP))
	standbys[1].awaitLog("Leading")
	c.must(c.Slow(t.Context(), front.Conditions{}))
	c.must(c.Signal("allocator", syscall.SIGCONT))
	c.expectScheduling("after")
}

// Two of "muster run" have a log each, so only the lease can depose one.
func TestRunThatWasCutOffGivesWay(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{Bare: true, Front: &front.Conditions{}}).withStage()
	first := c.run()
	other := c.in(t)
	other.dataDir = c.Path("other-data")
	cmd := c.command("muster", "run", "--data-dir", other.dataDir)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+c.Kubeconfig)
	c.start(cmd).awaitLog("Standing by")
	c.play(oneNode)

	c.must(c.Stall(t.Context(), time.Hour))
	c.expectScheduling("during")
	c.must(c.Stall(t.Context(), 0))
	first.awaitLog("lost the lease")
	first.awaitLog("Standing by")
	c.expectScheduling("after")
	if terms := other.terms(allocator); terms != 1 {
		t.Errorf("the successor has had %d terms", terms)
	}
}

// listsOf returns the API server's counts of the lists, and of the watches that have ended, of a resource.
func (c *cluster) listsOf(resource string) []string {
	c.t.Helper()
	metrics, err := c.kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(c.t.Context())
	c.must(err)
	return regexp.MustCompile(`(?m)^apiserver_request_total\{.*,resource="`+resource+`".*verb="(LIST|WATCH)".*$`).FindAllString(string(metrics), -1)
}

// awaitStatus returns when "muster status" says all the texts.
func (c *cluster) awaitStatus(texts ...string) {
	c.t.Helper()
	c.await("muster status says "+strings.Join(texts, " and "), func() bool {
		status := c.muster(append([]string{"status", "-A"}, c.whereTheLogIs()...)...)
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(status, text) })
	})
}
