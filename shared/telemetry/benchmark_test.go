package telemetry_test

import (
	"context"
	"fmt"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/telemetry"
)

func BenchmarkScrape(b *testing.B) {
	s := sim.New(events.Settings{})
	for i := range 5000 {
		s.Apply(sim.Node(fmt.Sprint("n", i), "gpu=8"))
	}
	for i := range 10_000 {
		submit(s, fmt.Sprint("g", i), "default", "gpu=4")
	}
	watcher := newLeader(b, events.Watcher)
	watcher.catchUp(b, s)
	for b.Loop() {
		watcher.scrape(b)
	}
}

// BenchmarkGang is the time to fold the messages of a gang of 8 pods, and to report on its decisions and binds.
func BenchmarkGang(b *testing.B) {
	const gangs = 200
	messages := logOfGangs(b, gangs)
	newMonitor := func(exporter sdktrace.SpanExporter) *telemetry.Monitor {
		monitor := telemetry.NewMonitor(b.Context(), telemetry.Process{}, exporter)
		b.Cleanup(func() { monitor.Flush(b.Context()) })
		return monitor
	}
	for name, monitor := range map[string]*telemetry.Monitor{"off": nil, "metrics": newMonitor(nil), "traces": newMonitor(tracetest.NewNoopExporter())} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				report(b.Context(), monitor, messages)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*gangs), "ns/op")
		})
	}
}

func report(ctx context.Context, monitor *telemetry.Monitor, messages []events.Message) {
	state := cluster.New()
	if monitor != nil {
		monitor.Watch(state)
	}
	monitor.Leading(events.Watcher)
	for _, message := range messages {
		monitor.Recording(message.Service, message.Saw, message.Events)(nil)
		for pod := range monitor.Fold(state, message).Assigned {
			if pod.Stage == cluster.Assigned {
				_ = monitor.Writing("bind", pod.UID, func(context.Context) error { return nil })(ctx)
			}
		}
	}
}

func logOfGangs(b *testing.B, gangs int) (messages []events.Message) {
	b.Helper()
	s := sim.New(events.Settings{})
	for i := range gangs {
		name := fmt.Sprint("g", i)
		objects := []metav1.Object{sim.Node(name, "gpu=8"), sim.PodGroup(name, 8)}
		for j := range 8 {
			objects = append(objects, sim.Pod(fmt.Sprint(name, "-", j), name, "worker", "gpu=1"))
		}
		s.Apply(objects...)
	}
	for _, record := range s.Log {
		message, err := record.Decode()
		if err != nil {
			b.Fatal(err)
		}
		messages = append(messages, message)
	}
	return messages
}
