package telemetry_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster-scheduler/muster/shared/telemetry"
)

// traceWith runs a process's telemetry from start to end under settings of the form NAME=value, with a collector at hand.
func traceWith(t *testing.T, settings ...string) (exported bool, log string) {
	t.Helper()
	var received atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		received.Store(true)
	}))
	defer collector.Close()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_BSP_EXPORT_TIMEOUT", "2000")
	for _, setting := range settings {
		name, value, _ := strings.Cut(strings.ReplaceAll(setting, "COLLECTOR", collector.URL), "=")
		t.Setenv(name, value)
	}
	var written strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&written, nil)))

	monitor := telemetry.NewMonitor(t.Context(), telemetry.Process{Name: "test"}, telemetry.NewExporter(t.Context()))
	if err := monitor.Writing("create-queue", "default", succeed)(t.Context()); err != nil {
		t.Error(err)
	}
	monitor.Flush(t.Context())
	return received.Load(), written.String()
}

func succeed(context.Context) error { return nil }

func TestVariablesChooseTheExporter(t *testing.T) {
	for settings, want := range map[string]struct {
		exported bool
		warning  string
	}{
		"":                             {exported: true},
		"OTEL_EXPORTER_OTLP_ENDPOINT=": {},
		"OTEL_EXPORTER_OTLP_ENDPOINT= OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=COLLECTOR": {exported: true},

		"OTEL_SDK_DISABLED=TRUE":                 {},
		"OTEL_TRACES_EXPORTER=none":              {},
		"OTEL_TRACES_EXPORTER=zipkin":            {false, "zipkin"},
		"OTEL_TRACES_EXPORTER=console,otlp":      {true, "console"},
		"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=udp": {false, "PROTOCOL"},
		"OTEL_RESOURCE_ATTRIBUTES=team=ml,oops":  {true, "OTEL_RESOURCE_ATTRIBUTES"},
		"OTEL_TRACES_SAMPLER=xray":               {true, "xray"},
		"OTEL_BSP_MAX_QUEUE_SIZE=-1":             {true, "OTEL_BSP_MAX_QUEUE_SIZE"},
		"OTEL_BSP_MAX_QUEUE_SIZE=99999999999999": {true, "OTEL_BSP_MAX_QUEUE_SIZE"},
		"OTEL_BSP_MAX_EXPORT_BATCH_SIZE=-1":      {true, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE"},
		"OTEL_BSP_SCHEDULE_DELAY=0":              {true, "OTEL_BSP_SCHEDULE_DELAY"},
	} {
		t.Run(settings, func(t *testing.T) {
			exported, log := traceWith(t, strings.Fields(settings)...)
			if exported != want.exported || !strings.Contains(log, want.warning) || (want.warning == "") != (log == "") {
				t.Errorf("exported is %v and the log is %q, want %+v", exported, log, want)
			}
		})
	}
}

// Whatever becomes of the traces, the monitor starts, lets a write through and ends.
func TestNoVariableStopsTheProcess(t *testing.T) {
	names := strings.Fields(`SDK_DISABLED SERVICE_NAME RESOURCE_ATTRIBUTES PROPAGATORS TRACES_EXPORTER TRACES_SAMPLER TRACES_SAMPLER_ARG
		BSP_SCHEDULE_DELAY BSP_EXPORT_TIMEOUT BSP_MAX_QUEUE_SIZE BSP_MAX_EXPORT_BATCH_SIZE GO_X_OBSERVABILITY GO_X_RESOURCE
		ATTRIBUTE_COUNT_LIMIT ATTRIBUTE_VALUE_LENGTH_LIMIT SPAN_ATTRIBUTE_COUNT_LIMIT SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT
		SPAN_EVENT_COUNT_LIMIT SPAN_LINK_COUNT_LIMIT EVENT_ATTRIBUTE_COUNT_LIMIT LINK_ATTRIBUTE_COUNT_LIMIT`)
	for name := range strings.FieldsSeq("PROTOCOL HEADERS COMPRESSION TIMEOUT CERTIFICATE CLIENT_CERTIFICATE CLIENT_KEY") {
		names = append(names, "EXPORTER_OTLP_"+name, "EXPORTER_OTLP_TRACES_"+name)
	}
	for _, name := range names {
		for _, value := range []string{"-1", "0", "9223372036854775807", "NaN", "true", " ", "a=%zz,=,b", "a=%0A", "\xff\n", "exporter_test.go"} {
			t.Run(name, func(t *testing.T) { traceWith(t, "OTEL_TRACES_SAMPLER=traceidratio", "OTEL_"+name+"="+value) })
		}
	}
}

// No span is made, so nothing is dialled.
func TestNoEndpointStopsTheProcess(t *testing.T) {
	for _, protocol := range []string{"grpc", "http/protobuf"} {
		for _, endpoint := range []string{"127.0.0.1:4317", "http://", "://", "http://[::1", "http://a b", "unix:///none", "http://a:99999", "%zz", "\xff"} {
			t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
			telemetry.NewMonitor(t.Context(), telemetry.Process{}, telemetry.NewExporter(t.Context())).Flush(t.Context())
		}
	}
}
