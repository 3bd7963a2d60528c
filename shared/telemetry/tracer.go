package telemetry

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"log/slog"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxSteps bounds what one process adds to a trace: backends refuse large ones, and a gang may wait for weeks.
const maxSteps = 2000

// stageNames say what a gang at each milestone waits for.
var stageNames = [cluster.Milestones]string{
	cluster.GangWaiting:  "wait for admission",
	cluster.GangAdmitted: "wait for nodes",
	cluster.GangBound:    "wait for Ready",
	cluster.GangReady:    "wait for release",
}

// tracer makes the spans. Each is recorded once it is over, so nothing is open while a gang waits.
type tracer struct {
	trace.Tracer
	provider *sdktrace.TracerProvider
}

// gangTrace is one process's handle on the trace of a gang.
type gangTrace struct {
	root  trace.SpanContext
	steps atomic.Int64
}

func newTracer(ctx context.Context, process Process, exporter sdktrace.SpanExporter) *tracer {
	origin, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", process.Name), attribute.String("service.version", process.Version),
		attribute.String("service.instance.id", process.Identity),
	), resource.WithFromEnv())
	if err != nil {
		slog.Warn("Part of OTEL_RESOURCE_ATTRIBUTES is ignored", "error", err)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("Tracing failed", "error", err) }))
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(origin), sdktrace.WithIDGenerator(identifiers{}))
	return &tracer{provider.Tracer("github.com/muster-scheduler/muster"), provider}
}

func (t *tracer) shutDown(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}

func (t *tracer) startRoot(group types.UID, options ...trace.SpanStartOption) trace.Span {
	_, span := t.Start(context.WithValue(context.Background(), rootOf{}, group), "gang", options...)
	return span
}

// open starts a root that is never ended, and so never exported, to learn what
// the sampler says of it. That depends on the trace's ID, so all processes agree.
func (t *tracer) open(group types.UID) *gangTrace {
	return &gangTrace{root: t.startRoot(group).SpanContext()}
}

func (g *gangTrace) parent() context.Context {
	return trace.ContextWithSpanContext(context.Background(), g.root)
}

func (t *tracer) recordRoot(j *journey, outcome string, now time.Time) {
	span := t.startRoot(j.group.UID, trace.WithTimestamp(j.created), trace.WithAttributes(identify(j.group)...))
	span.SetAttributes(attribute.String("muster.queue", j.group.Queue), attribute.Int("muster.min_member", j.group.MinMember), attribute.String("muster.outcome", outcome))
	if owner := j.group.Owner; owner != nil {
		span.SetAttributes(attribute.String("muster.job", owner.Kind+"/"+owner.Name))
	}
	span.End(trace.WithTimestamp(now))
}

func (t *tracer) recordStage(j *journey, now time.Time) {
	_, span := t.Start(j.trace.parent(), stageNames[j.reached], trace.WithTimestamp(j.since), trace.WithAttributes(identify(j.group)...))
	span.End(trace.WithTimestamp(now))
}

func (t *tracer) record(s step) {
	ctx, options := context.Background(), []trace.SpanStartOption{trace.WithTimestamp(s.began), trace.WithAttributes(s.attributes...)}
	switch {
	case s.trace == nil:
	case s.late:
		options = append(options, trace.WithLinks(trace.Link{SpanContext: s.trace.root}))
	case s.trace.steps.Add(1) > maxSteps:
		return
	default:
		ctx = s.trace.parent()
	}
	_, span := t.Start(ctx, s.name, options...)
	if s.err != nil {
		span.SetStatus(codes.Error, s.err.Error())
	}
	span.End(trace.WithTimestamp(s.ended))
}

// rootOf is the context key of the PodGroup whose root span is being started.
type rootOf struct{}

// identifiers are random, but for those of a gang's root. Its UID is hashed because a UUID's fixed bits would skew sampling.
type identifiers struct{}

func (identifiers) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	group, isRoot := ctx.Value(rootOf{}).(types.UID)
	if !isRoot {
		group = types.UID(rand.Text())
	}
	sum := sha256.Sum256([]byte(group))
	return trace.TraceID(sum[:16]), trace.SpanID(sum[16:24])
}

func (identifiers) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	_, _ = rand.Read(id[:]) // it never fails
	return id
}
