package telemetry_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

func TestSeriesDoNotGrowWithJobs(t *testing.T) {
	s := sim.New(events.Settings{})
	s.Apply(sim.Node("a", "gpu=8"))
	watcher, allocator := newLeader(t, events.Watcher), newLeader(t, events.Allocator)
	seriesAfter := func(from, to int) (names []string) {
		for i := from; i < to; i++ {
			submit(s, fmt.Sprint("fits-", i), "default", "cpu=1")
			submit(s, fmt.Sprint("lost-", i), fmt.Sprint("no-such-queue-", i))
			submit(s, fmt.Sprint("odd-", i), "default", fmt.Sprintf("example.com/device-%d=1", i))
		}
		for _, p := range []*process{watcher, allocator} {
			p.catchUp(t, s)
			names = append(names, slices.Sorted(maps.Keys(p.scrape(t)))...)
		}
		return names
	}
	if few, many := seriesAfter(0, 100), seriesAfter(100, 300); !slices.Equal(few, many) {
		t.Errorf("300 jobs have %d series, and 900 have %d:\n%q", len(few), len(many), many)
	}
}

func TestOnlyTheLeadingWatcherDescribesTheCluster(t *testing.T) {
	s := sim.New(events.Settings{})
	s.Apply(sim.Node("a", "gpu=8"), sim.Queue("team", "gpu=12"))
	submit(s, "runs", "team", "gpu=6", "cpu=500m")
	makeReady(s, "runs")
	submit(s, "waits", "team", "gpu=4")
	leader, standby := newLeader(t, events.Watcher), newProcess(t, events.Watcher)
	leader.catchUp(t, s)
	standby.catchUp(t, s)
	led, stoodBy := leader.scrape(t), standby.scrape(t)
	for series, want := range map[string][2]string{
		`muster_leader{component="watcher"}`:                              {"1", "0"},
		`muster_log_synced`:                                               {"1", "1"},
		`muster_gangs{milestone="ready",queue="team"}`:                    {"1"},
		`muster_gangs{milestone="admitted",queue="team"}`:                 {"1"},
		`muster_waiting_gangs{cause="NoRoom"}`:                            {"1"},
		`muster_gang_milestone_seconds_count{milestone="admitted"}`:       {"2"},
		`muster_queue_used{queue="team",resource="cpu"}`:                  {"0.5"},
		`muster_queue_used{queue="root",resource="nvidia.com/gpu"}`:       {"6"},
		`muster_queue_share{queue="team",resource="nvidia.com/gpu"}`:      {"8"},
		`muster_queue_capability{queue="team",resource="nvidia.com/gpu"}`: {"12"},
		`muster_cluster_allocatable{resource="nvidia.com/gpu"}`:           {"8"},
	} {
		if got := [2]string{led[series], stoodBy[series]}; got != want {
			t.Errorf("%s is %q at the leader and the standby, want %q", series, got, want)
		}
	}
}

func TestGangWaitsUntilItHasItsAnnouncedPods(t *testing.T) {
	s := sim.New(events.Settings{})
	group := sim.PodGroup("app", 1)
	group.Spec.MinResources = new(sim.Resources("gpu=16"))
	s.Apply(sim.Node("a", "gpu=8"), sim.Node("b", "gpu=8"), group)
	leader := newLeader(t, events.Watcher)
	for _, step := range []struct{ pod, gpus, cause, milestone string }{
		{"driver", "gpu=1", "AnnouncedPods", "admitted"},
		{"executor-0", "gpu=8", "AnnouncedPods", "admitted"},
		{"executor-1", "gpu=7", "", "bound"},
	} {
		s.Apply(sim.Pod(step.pod, "app", "", step.gpus))
		leader.catchUp(t, s)
		series := leader.scrape(t)
		if series[fmt.Sprintf(`muster_gangs{milestone=%q,queue="default"}`, step.milestone)] != "1" || (series[`muster_waiting_gangs{cause="AnnouncedPods"}`] == "1") != (step.cause != "") {
			t.Errorf("with %s the gang should be %s, with the cause %q; the series are %v", step.pod, step.milestone, step.cause, series)
		}
	}
}

func TestSuspectNodesAreCountedAndSomeAreNamed(t *testing.T) {
	s := sim.New(events.DefaultSettings())
	with := func(name string, kind corev1.NodeConditionType, status corev1.ConditionStatus) metav1.Object {
		node := sim.Node(name)
		node.Status.Conditions = []corev1.NodeCondition{{Type: kind, Status: status, LastTransitionTime: metav1.NewTime(s.Now())}}
		return node
	}
	s.Apply(with("mended", "KernelDeadlock", corev1.ConditionTrue), with("sick-for-good", "GpuMemWatch", corev1.ConditionTrue))
	s.Apply(sim.Node("mended"))
	leader := newLeader(t, events.Watcher)
	expect := func(wanted map[string]string, wantNamed int) {
		t.Helper()
		leader.catchUp(t, s)
		got, named := leader.scrape(t), 0
		for series := range got {
			named += strings.Count(series, `node="`)
		}
		for series, want := range wanted {
			if got[series] != want || named != wantNamed {
				t.Errorf("%s is %q, want %q; %d nodes are named, want %d", series, got[series], want, named, wantNamed)
			}
		}
	}
	const sick = `muster_suspect_node_end_timestamp_seconds{fault="BadCondition",node="sick-for-good",standing="avoided"}`
	expect(map[string]string{
		sick: "+Inf", "muster_nodes_silent_together": "0", `muster_suspect_nodes{fault="BadCondition",standing="tried_last"}`: "1",
		`muster_suspect_node_end_timestamp_seconds{fault="BadCondition",node="mended",standing="tried_last"}`: fmt.Sprint(float64(s.Now().Add(24 * time.Hour).Unix())),
	}, 2)
	var silent []metav1.Object
	for i := range 300 {
		silent = append(silent, with(fmt.Sprint("silent-", i), corev1.NodeReady, corev1.ConditionUnknown))
	}
	s.Apply(silent...)
	expect(map[string]string{sick: "+Inf", "muster_nodes_silent_together": "300", `muster_suspect_nodes{fault="Unreachable",standing="avoided"}`: "300"}, 100)
}
