package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	tracing "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

func TestSpansReachTheCollector(t *testing.T) {
	t.Parallel()
	spans := &collector{seen: map[span]bool{}}
	server := httptest.NewServer(spans)
	t.Cleanup(server.Close)

	c := newBareCluster(t)
	cmd := c.command("muster", "run", "--data-dir", c.dataDir)
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=")
	muster := c.start(cmd)
	c.play(oneNode)
	c.expectScheduling("g")
	muster.stop() // which must flush the spans that are still batched

	for _, name := range []string{"record", "bind", "podgroup-status"} {
		if want := (span{service: "muster-run", name: name}); !spans.has(want) {
			t.Errorf("the collector got no span %+v", want)
		}
	}
}

type span struct{ service, name string }

// collector receives OTLP over HTTP.
type collector struct {
	mu   sync.Mutex
	seen map[span]bool
}

func (c *collector) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var traces tracing.TracesData // the same on the wire as an export request
	body, err := io.ReadAll(request.Body)
	if err != nil || request.URL.Path != "/v1/traces" || proto.Unmarshal(body, &traces) != nil {
		http.Error(w, "these are no traces", http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, origin := range traces.GetResourceSpans() {
		var service string
		for _, attribute := range origin.GetResource().GetAttributes() {
			if attribute.GetKey() == "service.name" {
				service = attribute.GetValue().GetStringValue()
			}
		}
		for _, scope := range origin.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.seen[span{service, s.GetName()}] = true
			}
		}
	}
}

func (c *collector) has(s span) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen[s]
}
