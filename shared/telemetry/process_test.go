package telemetry_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/telemetry"
)

// process is a monitor that reads a simulation's log, as one of Muster's processes would.
type process struct {
	*telemetry.Monitor
	service  events.Service
	state    *cluster.State
	exporter keptSpans
	read     int
}

// keptSpans outlasts the shutdown that flushes it.
type keptSpans struct{ *tracetest.InMemoryExporter }

func (keptSpans) Shutdown(context.Context) error { return nil }

func newProcess(tb testing.TB, service events.Service) *process {
	tb.Helper()
	p := &process{service: service, state: cluster.New(), exporter: keptSpans{tracetest.NewInMemoryExporter()}}
	about := telemetry.Process{Name: string(service), Services: []events.Service{service}, Ready: func() error { return nil }, Faults: func() []events.Fault { return nil }}
	p.Monitor = telemetry.NewMonitor(tb.Context(), about, p.exporter)
	tb.Cleanup(func() { p.Flush(tb.Context()) })
	p.Watch(p.state)
	return p
}

func newLeader(tb testing.TB, service events.Service) *process {
	tb.Helper()
	p := newProcess(tb, service)
	p.Leading(service)
	return p
}

// catchUp folds what is new in the log, and claims its own service's decisions.
func (p *process) catchUp(tb testing.TB, s *sim.Sim) {
	tb.Helper()
	for ; p.read < len(s.Log); p.read++ {
		message, err := s.Log[p.read].Decode()
		if err != nil {
			tb.Fatal(err)
		}
		if message.Service == p.service {
			p.Recording(p.service, message.Saw, message.Events)(nil)
		}
		p.Fold(p.state, message)
	}
}

// spans ends the process.
func (p *process) spans() []sdktrace.ReadOnlySpan {
	p.Flush(context.Background())
	return p.exporter.GetSpans().Snapshots()
}

// scrape returns the values of Muster's own series.
func (p *process) scrape(tb testing.TB) map[string]string {
	tb.Helper()
	response := httptest.NewRecorder()
	p.Metrics().ServeHTTP(response, httptest.NewRequestWithContext(tb.Context(), http.MethodGet, "/metrics", nil))
	if response.Code != http.StatusOK {
		tb.Fatal(response.Body)
	}
	series := map[string]string{}
	for line := range strings.Lines(response.Body.String()) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(name, "muster_") {
			series[name] = value
		}
	}
	return series
}

// submit creates a gang of one pod.
func submit(s *sim.Sim, name, queue string, amounts ...string) {
	group := sim.PodGroup(name, 1)
	group.Spec.Queue = queue
	s.Apply(group, sim.Pod(name, name, "worker", amounts...))
}
