package e2e_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volcano "volcano.sh/apis/pkg/client/clientset/versioned/typed/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

func TestOneTraceCrossesTheServices(t *testing.T) {
	t.Parallel()
	spans := startCollector(t)
	c := startSandbox(t, sandbox.Options{Builtin: true, Variables: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + spans.httpURL, "OTEL_BSP_SCHEDULE_DELAY=100"}}).withStage()
	c.play(oneNode + gatedJob + launcherIsNotEarly)

	for service, names := range map[string][]string{
		"muster-watcher":        {"wait for admission", "wait for nodes", "wait for Ready", "wait for release"},
		"muster-gang-admission": {"decide phase", "podgroup-status"},
		"muster-allocator":      {"decide placement", "bind"},
		"muster-job-controller": {"decide run", "job-chores"},
		"muster-launcher-gate":  {"decide release", "release"},
	} {
		for _, name := range names {
			c.awaitSpan(spans, "pi", service, name)
		}
	}
	root, rest := spans.traceOf("pi")
	for _, s := range rest {
		if s.parent != root.id || s.gang != "pi" {
			t.Errorf("%+v is no child of the root %+v", s, root)
		}
	}
	group, err := volcano.NewForConfigOrDie(c.Config).PodGroups(c.stage.Namespace()).Get(t.Context(), "pi", metav1.GetOptions{})
	c.must(err)
	if want := fmt.Sprintf("%.16x", sha256.Sum256([]byte(group.UID))); root.trace != want || root.parent != "" {
		t.Errorf("the root is %+v, want one with no parent in trace %s", root, want)
	}
}

func TestRunHasMetricsAndFlushesItsSpans(t *testing.T) {
	t.Parallel()
	spans := startCollector(t)
	c := newBareCluster(t)
	cmd := c.command("muster", "run", "--data-dir", c.dataDir, "--health-listen", "127.0.0.1:0")
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+spans.grpcURL, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_SERVICE_NAME=mine", "OTEL_BSP_SCHEDULE_DELAY=3600000")
	muster := c.start(cmd)
	c.play(oneNode)
	c.expectScheduling("g")
	c.play(`- pods: {match: gang=g, become: Ready}`)

	log, err := os.ReadFile(muster.logFile)
	c.must(err)
	url := fmt.Sprintf("http://%s/metrics", regexp.MustCompile(`metrics address=(\S+)`).FindSubmatch(log)[1])
	for _, series := range []string{
		`muster_ready 1`, `muster_leader\{component="allocator"} 1`, `muster_log_bytes [1-9]`, `muster_log_staleness_seconds [0-2]\.`,
		`muster_writes_total\{result="ok",verb="bind"} 2`, `muster_gangs\{milestone="ready",queue="default"} 1`,
	} {
		c.await("the metrics have "+series, func() bool { return regexp.MustCompile("(?m)^" + series).MatchString(c.get(url)) })
	}

	muster.stop()
	c.awaitSpan(spans, "g", "mine", "bind")
}

func (c *cluster) awaitSpan(spans *collector, gang, service, name string) {
	c.t.Helper()
	c.await(fmt.Sprintf("the trace of %s has %q from %s", gang, name, service), func() bool {
		_, rest := spans.traceOf(gang)
		return slices.ContainsFunc(rest, func(s span) bool { return s.service == service && s.name == name })
	})
}

func (c *cluster) get(url string) string {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, url, nil)
	c.must(err)
	response, err := http.DefaultClient.Do(request)
	c.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	c.must(err)
	return string(body)
}
