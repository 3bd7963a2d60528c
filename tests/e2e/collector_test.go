package e2e_test

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

type span struct{ service, name, gang, trace, id, parent string }

// collector receives OTLP over HTTP and over gRPC.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	httpURL, grpcURL string

	mu    sync.Mutex
	spans []span
}

func startCollector(t *testing.T) *collector {
	t.Helper()
	c := &collector{}
	web := httptest.NewServer(c)
	t.Cleanup(web.Close)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	rpc := grpc.NewServer()
	otlp.RegisterTraceServiceServer(rpc, c)
	go func() { _ = rpc.Serve(listener) }()
	t.Cleanup(rpc.Stop)
	c.httpURL, c.grpcURL = web.URL, "http://"+listener.Addr().String()
	return c
}

func (c *collector) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var export otlp.ExportTraceServiceRequest
	body, err := io.ReadAll(request.Body)
	if err != nil || request.URL.Path != "/v1/traces" || proto.Unmarshal(body, &export) != nil {
		http.Error(w, "these are no traces", http.StatusBadRequest)
		return
	}
	_, _ = c.Export(request.Context(), &export)
}

func (c *collector) Export(_ context.Context, export *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, origin := range export.GetResourceSpans() {
		for _, scope := range origin.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.spans = append(c.spans, span{
					service: valueOf(origin.GetResource().GetAttributes(), "service.name"), name: s.GetName(), gang: valueOf(s.GetAttributes(), "muster.gang"),
					trace: hex.EncodeToString(s.GetTraceId()), id: hex.EncodeToString(s.GetSpanId()), parent: hex.EncodeToString(s.GetParentSpanId()),
				})
			}
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

func valueOf(attributes []*common.KeyValue, key string) string {
	for _, attribute := range attributes {
		if attribute.GetKey() == key {
			return attribute.GetValue().GetStringValue()
		}
	}
	return ""
}

// traceOf returns a gang's root span, and the other spans of its trace.
func (c *collector) traceOf(gang string) (root span, rest []span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.spans {
		if s.name == "gang" && s.gang == gang {
			root = s
		}
	}
	for _, s := range c.spans {
		if s.trace == root.trace && s != root {
			rest = append(rest, s)
		}
	}
	return root, rest
}
