package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/explain"
	"github.com/muster-scheduler/muster/internal/sim"
)

// randomStage has queues with limits, priorities, a cordoned node and more gangs than fit. Some have waited long enough to reserve room.
func randomStage(t *testing.T, seed uint64) *stage {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	settings := sim.Settings()
	settings.Evict = seed%2 == 1
	s := newStage(t, settings)
	s.play("nodes", sim.Command{Words: []string{"gpu-"}, Options: map[string]string{"count": strconv.Itoa(3 + random.IntN(3))}, Amounts: []string{"gpu=8"}})
	s.play("edit", sim.Command{Words: []string{"gpu-2"}, Overlay: "spec: {unschedulable: true}"})
	s.Apply(sim.Queue("team", fmt.Sprint("gpu=", 8+4*random.IntN(4))))
	for i, class := range []string{"low", "high", "top"} {
		s.play("class", sim.Command{Words: []string{class}, Options: map[string]string{"value": strconv.Itoa(i)}})
	}
	for i := range 7 {
		size := 1 + random.IntN(3)
		s.play("gang", sim.Command{Words: []string{fmt.Sprint("g", i)}, Amounts: []string{fmt.Sprint("gpu=", 2<<random.IntN(3))}, Options: map[string]string{
			"min": strconv.Itoa(size), "pods": strconv.Itoa(size + random.IntN(4)/3),
			"queue": []string{"default", "team"}[random.IntN(2)], "class": []string{"low", "low", "high"}[random.IntN(3)],
		}})
		s.pass(time.Duration(random.IntN(240)) * time.Second)
	}
	s.pass(5 * time.Second)
	s.Apply(sim.Queue("clock")) // brings the log's end up to the present
	s.pass(3 * time.Second)
	return s
}

// Trials share their cores and are taken back by events. This holds them against a cluster that has only ever had the one change.
func TestFollowingASuggestionStartsTheGang(t *testing.T) {
	followed := 0
	for seed := range uint64(40) {
		s := randomStage(t, seed)
		log := exportOf(t, s.Log)
		for _, name := range slices.Sorted(maps.Keys(s.gangs)) {
			var e explain.Explanation
			must(t, json.Unmarshal([]byte(succeeds(t, "", "explain", name, "--log", log, "-o", "json")), &e))
			if e.Stage == explain.Pods {
				continue // it was evicted, and nothing here makes its pods again
			}
			if e.Stage.Waits() && len(e.Suggestions) == 0 {
				t.Errorf("seed %d: nothing is suggested for %s: %s", seed, name, e.Message)
			}
			for _, suggestion := range e.Suggestions {
				again := randomStage(t, seed)
				started := false
				again.OnDecision = func(decision events.Event) {
					plan, isPlan := decision.(*events.Placement)
					started = started || (isPlan && plan.Group.Name == name && len(plan.Members) > 0)
				}
				if again.follow(suggestion); !started {
					t.Errorf("seed %d: %s does not start after this: %s", seed, name, suggestion.Text)
					t.Log(succeeds(t, "", "replay", exportOf(t, again.Log)))
				}
				followed++
			}
		}
	}
	if followed < 100 {
		t.Errorf("only %d suggestions were followed", followed)
	}
}

// follow makes a suggestion's changes in order.
func (s *stage) follow(suggestion explain.Suggestion) {
	for _, change := range suggestion.Changes {
		var changed, deleted []metav1.Object
		for i := 0; change.NewNodes != nil && i < change.NewNodes.Count; i++ {
			changed = append(changed, sim.Node(fmt.Sprint("new-", i+1), "gpu=8"))
		}
		for _, ending := range change.Await {
			deleted = append(deleted, s.gangs[ending.Job.Name]...)
		}
		for _, command := range change.Commands {
			changed = append(changed, s.kubectl(command[1], command[2:])...)
		}
		s.Delete(slices.DeleteFunc(deleted, func(object metav1.Object) bool { return s.State.Fact(object.GetUID()) == nil })...)
		s.Apply(changed...)
		s.pass(3 * time.Second)
	}
}

// pass lets evicted pods go, and then time.
func (s *stage) pass(span time.Duration) {
	for range 3 {
		var gone []metav1.Object
		for _, pod := range s.State.Pods {
			if pod.Deleting {
				gone = append(gone, sim.Pod(pod.Name, "", ""))
			}
		}
		s.Delete(gone...)
		s.Advance(span / 3)
	}
}

func (s *stage) kubectl(verb string, args []string) (changed []metav1.Object) {
	if verb == "uncordon" {
		for _, name := range args {
			node := sim.Get(s.Sim, sim.Node(name)).DeepCopy()
			node.Spec, changed = corev1.NodeSpec{}, append(changed, node)
		}
		return changed
	}
	resource, name, _ := strings.Cut(args[0], "/")
	patch := strings.TrimPrefix(args[2], "--patch=")
	if strings.HasPrefix(resource, "queues") {
		return []metav1.Object{s.overlaid(sim.Get(s.Sim, sim.Queue(name)), patch)}
	}
	return []metav1.Object{s.overlaid(sim.Get(s.Sim, sim.PodGroup(name, 0)), patch)}
}
