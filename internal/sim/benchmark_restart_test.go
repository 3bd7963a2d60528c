package sim_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver/natstest"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// hugeCluster has 10,000 nodes and 150,000 pods in gangs of 10.
func hugeCluster() (snapshot, pods []events.Event) {
	s := sim.New(sim.Settings())
	var objects []metav1.Object
	for i := range 10_000 {
		objects = append(objects, sim.Node(fmt.Sprint("node-", i), "gpu=16"))
	}
	for i := range 150_000 {
		pod := sim.Pod(fmt.Sprint("pod-", i), fmt.Sprint("gang-", i/10), "worker", "cpu=2", "memory=8Gi", "gpu=1")
		pod.Spec.NodeName, pod.Status.Phase = fmt.Sprint("node-", i%10_000), corev1.PodRunning
		if objects = append(objects, pod); i%10 == 0 {
			objects = append(objects, sim.PodGroup(fmt.Sprint("gang-", i/10), 10))
		}
	}
	s.Apply(objects...)
	for _, pod := range s.State.Pods {
		pods = append(pods, pod.Pod)
	}
	return s.State.Snapshot(), pods
}

// BenchmarkRestart times a process that starts with nothing, from its first read of a real NATS to the end
// of the first round of admission and allocation. The log after a checkpoint is longest just before the next.
func BenchmarkRestart(b *testing.B) {
	log := natstest.Serve(b, b.TempDir())
	writer := log.Writer(events.Watcher)
	snapshot, pods := hugeCluster()
	must(b, writer.Append(b.Context(), 0, &events.Synced{}))
	must(b, writer.AppendCheckpoint(b.Context(), snapshot, &events.Checkpoint{AsOf: 1, Kept: []uint64{1}}))
	b.Run("after-a-checkpoint", func(b *testing.B) { timeRestart(b, log.Log) })

	_, checkpointed, err := log.Usage(b.Context())
	for size := checkpointed; err == nil && size-checkpointed < uint64(len(snapshot))<<10; _, size, err = log.Usage(b.Context()) {
		must(b, writer.Append(b.Context(), 0, pods[:5000]...))
		pods = slices.Concat(pods[5000:], pods[:5000])
	}
	must(b, err)
	b.Run("before-the-next", func(b *testing.B) { timeRestart(b, log.Log) })
}

func timeRestart(b *testing.B, log *eventlog.Log) {
	b.Helper()
	for b.Loop() {
		_, last, err := log.Span(b.Context())
		must(b, err)
		state := cluster.New()
		for message, err := range eventlog.Messages(log.Between(b.Context(), 2, last)) {
			must(b, err)
			state.Fold(message)
		}
		for _, newCore := range []core.New{gangadmission.NewCore, allocator.NewCore} {
			core.NewDriver(&events.Lead{Settings: sim.Settings()}, newCore, state).Step(events.Message{}, nil)
		}
		if len(state.Pods) != 150_000 || !state.Synced {
			b.Fatalf("the state has %d pods", len(state.Pods))
		}
	}
}
