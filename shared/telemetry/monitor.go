// Package telemetry reports on Muster's work: one OpenTelemetry trace for each gang, and Prometheus metrics.
//
// No trace context travels in the log. Every process folds the same facts, and
// derives a gang's trace and its root span from the UID of its PodGroup.
package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/eventlog"
)

// Process is the one that a Monitor reports on.
type Process struct {
	Name, Version, Identity string
	Services                []events.Service
	Ready                   func() error
	Faults                  func() []events.Fault
}

// Monitor is told what a runner does. A nil Monitor does nothing, and costs nothing.
type Monitor struct {
	process Process
	metrics *metrics
	tracer  *tracer // nil if only metrics are wanted

	// mu lets scrapes and actions read the state between folds.
	mu       sync.RWMutex
	state    *cluster.State
	journeys *journeys
	early    early
	leading  cluster.Set[events.Service]
	lastFold time.Time
	lag      lag
}

// NewMonitor returns a monitor that keeps metrics and, unless the exporter is nil, traces.
func NewMonitor(ctx context.Context, process Process, exporter sdktrace.SpanExporter) *Monitor {
	m := &Monitor{process: process, early: early{}, lag: lag{freshAt: time.Now()}}
	m.metrics = newMetrics(m)
	m.reset(cluster.New())
	if exporter != nil {
		m.tracer = newTracer(ctx, process, exporter)
	}
	return m
}

// Flush exports the spans that are still batched. Call it before exit.
func (m *Monitor) Flush(ctx context.Context) {
	if m != nil && m.tracer != nil {
		m.giveUpOnEarly(time.Now())
		m.tracer.shutDown(ctx)
	}
}

// Attach starts a session, whose state must from then on be changed only through Fold.
// Call detach once the context has ended.
func (m *Monitor) Attach(ctx context.Context, log *eventlog.Log, state *cluster.State) (detach func()) {
	if m == nil {
		return func() {}
	}
	m.reset(state)
	var polling sync.WaitGroup
	polling.Go(func() { m.pollLog(ctx, log) })
	return func() {
		polling.Wait()
		m.reset(cluster.New())
	}
}

func (m *Monitor) reset(state *cluster.State) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state, m.journeys, m.leading = state, newJourneys(m), nil
	m.lag = lag{freshAt: m.lag.freshAt, bytes: m.lag.bytes}
}

// Fold folds a message into the attached state, and follows the gangs that it touches.
func (m *Monitor) Fold(state *cluster.State, message events.Message) *cluster.Changes {
	if m == nil {
		return state.Fold(message)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastFold = time.Now()
	changes := state.Fold(message)
	m.lag.reach(message.Sequence)
	err := core.Contain(func() {
		for gang := range changes.Gangs {
			m.journeys.follow(gang)
		}
	})
	if err != nil { // or it would be taken for damage to the log
		slog.Error("Could not follow a gang for its trace and metrics", "error", err)
	}
	return changes
}

// Leading notes that the process leads a service, until the session ends.
func (m *Monitor) Leading(service events.Service) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.leading.Add(service)
}

// speaksForCluster picks one process to report what all of them see.
func (m *Monitor) speaksForCluster() bool { return m.leading.Has(events.Watcher) }

// Appended notes how an append to the log ended.
func (m *Monitor) Appended(err error) {
	if m != nil && err != nil && !errors.Is(err, context.Canceled) {
		m.metrics.appendFailures.Inc()
	}
}

// Recording notes that events are about to be appended: a cycle of decisions, unless saw is 0.
func (m *Monitor) Recording(service events.Service, saw uint64, all []events.Event) (recorded func(error)) {
	if m == nil {
		return func(error) {}
	}
	if saw == 0 {
		return m.Appended
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	began := m.lastFold
	var steps []step
	if m.tracer != nil {
		for _, decision := range all {
			steps = append(steps, m.journeys.decision(decision, saw))
		}
	}
	return func(err error) {
		m.Appended(err)
		if err == nil {
			m.metrics.countRound(service, all, time.Since(began))
		}
		for _, step := range steps {
			m.finish(step, began, err)
		}
	}
}

// Writing returns a write to Kubernetes that also reports on each of its attempts.
func (m *Monitor) Writing(verb string, object types.UID, write func(context.Context) error) func(context.Context) error {
	if m == nil {
		return write
	}
	var traced step
	if m.tracer != nil {
		m.mu.RLock()
		defer m.mu.RUnlock()
		traced = m.journeys.write(verb, object)
	}
	return func(ctx context.Context) error {
		began := time.Now()
		err := write(ctx)
		m.metrics.countWrite(verb, time.Since(began), err)
		if m.tracer != nil {
			m.finish(traced, began, err)
		}
		return err
	}
}
