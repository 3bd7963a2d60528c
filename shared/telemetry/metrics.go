package telemetry

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// metrics count what the process does. No label ever names a job, a pod, a namespace or a node.
type metrics struct {
	registry               *prometheus.Registry
	appendFailures         prometheus.Counter
	decisions, writes      *prometheus.CounterVec
	roundTimes, writeTimes *prometheus.HistogramVec
	milestoneTimes         *prometheus.HistogramVec
}

func newMetrics(monitor *Monitor) *metrics {
	registry := prometheus.NewRegistry()
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
		registry.MustRegister(vector)
		return vector
	}
	histogram := func(name, help, label string, buckets ...float64) *prometheus.HistogramVec {
		vector := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{label})
		registry.MustRegister(vector)
		return vector
	}
	brief := []float64{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gauges{monitor})
	return &metrics{
		registry:       registry,
		appendFailures: counter("muster_log_append_failures_total", "Appends to the log that were given up.").WithLabelValues(),
		decisions:      counter("muster_decisions_total", "Decisions recorded.", "component", "type"),
		writes:         counter("muster_writes_total", "Attempts to write to Kubernetes.", "verb", "result"),
		roundTimes:     histogram("muster_round_seconds", "Time from reading a message to having its decisions recorded.", "component", brief...),
		writeTimes:     histogram("muster_write_seconds", "Time of one attempt to write to Kubernetes.", "verb", brief...),
		milestoneTimes: histogram("muster_gang_milestone_seconds", "Time from a PodGroup's creation until it first reached a milestone.", "milestone",
			0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 900, 3600, 4*3600, 12*3600, 48*3600),
	}
}

// Metrics serves the metrics to Prometheus.
func (m *Monitor) Metrics() http.Handler {
	return promhttp.HandlerFor(m.metrics.registry, promhttp.HandlerOpts{})
}

func (m *metrics) countRound(service events.Service, decisions []events.Event, took time.Duration) {
	m.roundTimes.WithLabelValues(string(service)).Observe(took.Seconds())
	for _, decision := range decisions {
		m.decisions.WithLabelValues(string(service), typeOf(decision)).Inc()
	}
}

func (m *metrics) countWrite(verb string, took time.Duration, err error) {
	m.writeTimes.WithLabelValues(verb).Observe(took.Seconds())
	// Both series exist from the first write on, so that rate() sees the first error.
	succeeded, failed := m.writes.WithLabelValues(verb, "ok"), m.writes.WithLabelValues(verb, "error")
	if err == nil {
		succeeded.Inc()
	} else {
		failed.Inc()
	}
}

func (m *metrics) countMilestone(milestone cluster.Milestone, took time.Duration) {
	m.milestoneTimes.WithLabelValues(milestone.String()).Observe(took.Seconds())
}
