package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// NewExporter returns the exporter that the OTEL_* variables ask for, or nil if they ask for none.
// A platform may set those for every pod, so a value that is of no use costs a warning, and at worst the traces.
func NewExporter(ctx context.Context) sdktrace.SpanExporter {
	if !wantsOTLP() {
		return nil
	}
	unsetBadBatchLimits()
	exporter, err := newOTLPExporter(ctx)
	if err != nil {
		slog.Warn("Tracing is off, because of the OTEL_EXPORTER_OTLP_* variables", "error", err)
		return nil
	}
	return exporter
}

func wantsOTLP() (wanted bool) {
	kinds := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER"))
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"):
		return false
	case kinds == "":
		return otlpSetting("ENDPOINT") != ""
	}
	for kind := range strings.SplitSeq(kinds, ",") {
		switch strings.TrimSpace(kind) {
		case "otlp":
			wanted = true
		case "none":
		default:
			slog.Warn(`Part of OTEL_TRACES_EXPORTER is ignored, since the only exporter is "otlp"`, "exporter", kind)
		}
	}
	return wanted
}

// newOTLPExporter reads only the protocol; the SDK reads the rest.
func newOTLPExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	switch protocol := strings.ToLower(otlpSetting("PROTOCOL")); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf(`OTEL_EXPORTER_OTLP_PROTOCOL is %q, and must be "http/protobuf" or "grpc"`, protocol)
	}
}

func otlpSetting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// unsetBadBatchLimits is needed because the SDK takes any number: it panics at a size that is negative or vast, and spins at a delay of 0.
func unsetBadBatchLimits() {
	const mostSpans, mostMilliseconds = 1 << 20, 1<<31 - 1
	for name, most := range map[string]int{
		"OTEL_BSP_MAX_QUEUE_SIZE": mostSpans, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": mostSpans, "OTEL_BSP_SCHEDULE_DELAY": mostMilliseconds,
	} {
		text := os.Getenv(name)
		if n, err := strconv.Atoi(text); text != "" && (err != nil || n < 1 || n > most) {
			slog.Warn(fmt.Sprintf("%s is ignored, since it must be from 1 to %d", name, most), "value", text)
			_ = os.Unsetenv(name) // it fails only for a malformed name
		}
	}
}
