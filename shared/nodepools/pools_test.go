package nodepools_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/nodepools"
	"github.com/muster-scheduler/muster/shared/quota"
)

func gpus(count int) events.Resources {
	return events.Resources{{Name: "nvidia.com/gpu", Value: int64(count)}}
}

// randomFact makes, edits or removes a node, a queue, a group or a pod.
func randomFact(random *rand.Rand) events.Event {
	name := func(kind string, count int) string { return fmt.Sprint(kind, random.IntN(count)) }
	object := func(kind string, count int) events.Object {
		picked := name(kind, count)
		return events.Object{UID: types.UID(picked), Name: picked}
	}
	switch n := random.IntN(20); {
	case n < 4:
		node := &events.Node{Object: object("node", 5), Allocatable: gpus(2 << random.IntN(2)), Cordoned: random.IntN(5) == 0}
		node.Labels = map[string]string{"label0": name("value", 2), "label1": name("value", 2), "label2": name("value", 2)}
		return node
	case n < 5:
		return &events.Queue{Object: object("queue", 3), QueuePolicy: events.QueuePolicy{Parent: events.RootQueue, Weight: 1, Deserved: gpus(1 + random.IntN(4))}}
	case n < 8:
		return &events.PodGroup{Object: object("group", 4), Queue: name("queue", 3)}
	case n < 10:
		return &events.Gone{UID: object([]string{"node", "group", "pod"}[random.IntN(3)], 5).UID}
	}
	pod := &events.Pod{Object: object("pod", 12), Phase: corev1.PodPending}
	if pod.Needs.Requests = gpus(1 + random.IntN(3)); random.IntN(2) == 0 {
		pod.Node = name("node", 5)
	}
	if random.IntN(6) > 0 {
		pod.Group = name("group", 4)
	}
	if random.IntN(3) == 0 {
		pod.Needs.Rules.Selector = map[string]string{name("label", 3): name("value", 2)}
	}
	return pod
}

func describe(state *cluster.State, pool *nodepools.Pool) (figures []string) {
	for name, queue := range state.Queues {
		b := quota.Branch{Queue: queue}
		figures = append(figures, fmt.Sprint(name, pool.Capacity(), pool.Used(b), pool.Asked(b), pool.Shares.Of(queue), pool.Scales.Standing(b)))
	}
	slices.Sort(figures)
	return figures
}

func TestPoolsThatFollowChangesAgreeWithNewOnes(t *testing.T) {
	t.Parallel()
	for seed := range uint64(200) {
		random, state := rand.New(rand.NewPCG(seed, 1)), cluster.New()
		state.Fold(events.Message{Events: []events.Event{&events.Queue{Object: events.Object{UID: "root", Name: events.RootQueue}, QueuePolicy: events.QueuePolicy{Weight: 1}}}})
		followed := nodepools.New(state)
		for step := range 150 {
			followed.Observe(state.Fold(events.Message{Events: []events.Event{randomFact(random)}}))
			followed.Begin(quota.NewLedger(state))
			if random.IntN(3) > 0 {
				continue
			}
			fresh := nodepools.New(state)
			for _, gang := range state.Gangs {
				if got, want := describe(state, followed.Of(gang)), describe(state, fresh.Of(gang)); !slices.Equal(got, want) {
					t.Fatalf("seed %d, step %d, the pool of %s:\ngot  %q\nwant %q", seed, step, gang.Key, got, want)
				}
			}
		}
	}
}
