package chaos

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

// BenchmarkReplacement times a repair from the log's record of the decision until the checker has seen all pods bound to sound nodes.
func BenchmarkReplacement(b *testing.B) {
	options := sandbox.Options{Dir: b.TempDir(), Nodes: 1, NodeLifecycle: true, NodeGrace: nodeGrace}
	err := onSite(b.Context(), options, func(ctx context.Context, s *site) error {
		muster, err := s.start(ctx, "muster", "run", "--run-kinds=all", "--evict", "--replace-after", replaceAfter.String(), "--data-dir", s.cluster.Path("data"))
		if err != nil {
			return err
		}
		defer muster.Stop(0)
		serial := 0
		for _, f := range []fault{{name: "break-gpu", node: brokenGPU}, {name: "kill-node", node: deadNode}} {
			for _, k := range kindsThatMusterRuns {
				for _, workers := range []int{8, 128} {
					b.Run(fmt.Sprintf("%s/restarts=%t/nodes=%d", f.name, k.restartsWhole, workers), func(b *testing.B) {
						var times []time.Duration
						for b.Loop() {
							serial++
							j := job{kind: k, Name: fmt.Sprint("exposed-", serial), Workers: workers, GPUs: 8, Exposed: true}
							took, err := s.expose(ctx, j, f.node)
							if err != nil {
								b.Fatal(err)
							}
							times = append(times, took.whole.Sub(s.decisionToReplace(b, j)))
						}
						slices.Sort(times)
						b.ReportMetric(0, "ns/op")
						b.ReportMetric(times[len(times)/2].Seconds(), "median-s")
						b.ReportMetric(times[len(times)-1].Seconds(), "worst-s")
					})
				}
			}
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}

// decisionToReplace returns when the log got the first that concerns a job.
func (s *site) decisionToReplace(b *testing.B, j job) time.Time {
	b.Helper()
	export, err := s.cluster.Command(b.Context(), "muster", "export", "--data-dir", s.cluster.Path("data")).Output()
	if err != nil {
		b.Fatalf("muster export: %v", err)
	}
	replaces := func(event events.Event) bool {
		plan, is := event.(*events.Placement)
		return is && slices.ContainsFunc(plan.Victims, func(v events.Victim) bool { return v.Grounds == events.Replaced && v.Node == j.FaultyNode() })
	}
	for message, err := range eventlog.Messages(eventlog.ReadExport(bytes.NewReader(export))) {
		if err != nil {
			b.Fatal(err)
		}
		if slices.ContainsFunc(message.Events, replaces) {
			return message.Time
		}
	}
	b.Fatalf("the log has no decision to replace a pod of %s", j.Name)
	return time.Time{}
}
