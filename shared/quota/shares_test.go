package quota_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

func shareOf(state *cluster.State, name string) int64 {
	return sharesOf(state).Of(state.Queues[name]).Get(gpu)
}

func TestSharesOfTwelveGPUs(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		queues       queues
		wantA, wantB int64
	}{
		"go by weight":                            {queues{"a": {weight: 2, asks: 99}, "b": {asks: 99}}, 8, 4},
		"count use as demand":                     {queues{"a": {uses: 12}, "b": {asks: 99}}, 6, 6},
		"lend what a queue does not ask for":      {queues{"a": {asks: 99}, "b": {asks: 2}}, 10, 10},
		"are of the whole when there is enough":   {queues{"a": {asks: 1}, "b": {asks: 2}}, 6, 6},
		"stop at a capability":                    {queues{"a": {capability: 3, asks: 99}, "b": {asks: 99}}, 3, 9},
		"serve a priority before a weight":        {queues{"a": {priority: 1, asks: 99}, "b": {weight: 9, asks: 99}}, 12, 0},
		"serve what is deserved before priority":  {queues{"a": {deserved: 5, asks: 99}, "b": {priority: 1, asks: 99}}, 5, 7},
		"serve a guarantee first of all":          {queues{"a": {guarantee: 9, asks: 99}, "b": {deserved: 9, asks: 99}}, 9, 3},
		"cut guarantees that exceed them alike":   {queues{"a": {guarantee: 12, asks: 99}, "b": {guarantee: 6, asks: 99}}, 8, 4},
		"ignore a guarantee that cannot be met":   {queues{"a": {guarantee: 25, asks: 99}, "b": {asks: 99}}, 6, 6},
		"keep one that lacks some nodes":          {queues{"a": {guarantee: 13, asks: 99}, "b": {asks: 99}}, 12, 0},
		"are divided level by level":              {queues{"p": {}, "a": {parent: "p", asks: 99}, "c": {parent: "p", asks: 99}, "b": {asks: 99}}, 3, 6},
		"count a parent's own gangs as one child": {queues{"a": {parent: "b", weight: 3, asks: 99}, "b": {asks: 99}}, 9, 12},
		"leave out a queue with a missing parent": {queues{"a": {parent: "missing", asks: 99}, "b": {asks: 99}}, 0, 12},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			state := c.queues.on(12)
			if a, b := shareOf(state, "a"), shareOf(state, "b"); a != c.wantA || b != c.wantB {
				t.Errorf("they are %d and %d, want %d and %d", a, b, c.wantA, c.wantB)
			}
		})
	}
}

func TestPodsOfNoGangAreNotSharedOut(t *testing.T) {
	t.Parallel()
	state := queues{"a": {asks: 99}, "b": {asks: 99}}.on(12)
	state.Fold(events.Message{Events: []events.Event{pod("foreign", "", "n", gpus(4))}})
	if share := shareOf(state, "a"); share != 4 {
		t.Errorf("the share is %d, want half of 8", share)
	}
}

func TestAdmits(t *testing.T) {
	t.Parallel()
	// Queue b has all the CPU, and by weight a would get half.
	b := queue{asks: 99, usesCPU: 100}
	level, deserving := queues{"a": {uses: 2, asks: 99, asksCPU: 99}, "b": b}, queues{"a": {deserved: 9, asks: 99, asksCPU: 99}, "b": b}
	for name, c := range map[string]struct {
		queues queues
		more   events.Resources
		want   bool
	}{
		"up to the share":                             {level, gpus(4), true},
		"nothing beyond it":                           {level, gpus(5), false},
		"nothing beyond the share of any resource":    {level, amounts(1, 51), false},
		"the CPUs that go with deserved GPUs":         {deserving, amounts(9, 75), true},
		"no larger part of the CPUs than of the GPUs": {deserving, amounts(9, 76), false},
		"nothing beyond a parent's share": {
			queues{"p": {}, "a": {parent: "p", asks: 99}, "c": {parent: "p", uses: 6}, "b": {asks: 99}}, gpus(1), false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			state := c.queues.on(12)
			if got := sharesOf(state).Admits(state.Queues["a"], state.Queues[events.RootQueue], c.more); got != c.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

// dealOut divides GPUs between siblings in small pieces. Each goes to the queue that has the best claim and wants more.
func dealOut(all queues, capacity int64) map[string]float64 {
	const piece = 1.0 / 64
	dealt := map[string]float64{}
	claim := func(name string) float64 { // the lowest is the best
		switch q, has := all[name], dealt[name]; {
		case has >= float64(q.asks) || (q.capability > 0 && has >= float64(q.capability)):
			return math.Inf(1)
		case q.guarantee <= 2*capacity && has < float64(min(q.guarantee, capacity)):
			return has / float64(min(q.guarantee, capacity))
		case q.deserved <= capacity && has < float64(q.deserved):
			return 1 + has/float64(q.deserved)
		default:
			return 100*float64(2-q.priority) + has/float64(q.weight)
		}
	}
	for range int(float64(capacity) / piece) {
		best := "0"
		for i := range len(all) {
			if name := fmt.Sprint(i); claim(name) < claim(best) {
				best = name
			}
		}
		dealt[best] += piece
	}
	return dealt
}

func TestDivisionEqualsDealingOutPieceByPiece(t *testing.T) {
	t.Parallel()
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		sometimes := func() int64 { return random.Int64N(20) * (random.Int64N(3) / 2) }
		all, demand := queues{}, int64(0)
		for i := range 1 + random.IntN(5) {
			q := queue{
				capability: sometimes(), guarantee: sometimes(), deserved: sometimes(),
				weight: 1 + random.Int32N(4), priority: random.Int32N(2), asks: 1 + random.Int64N(20),
			}
			if all[fmt.Sprint(i)] = q; q.capability > 0 {
				q.asks = min(q.asks, q.capability)
			}
			demand += q.asks
		}
		capacity := random.Int64N(min(demand, 40)) // too little for all
		state, dealt := all.on(capacity), dealOut(all, capacity)
		for name, q := range all {
			// A share is rounded down, and may be more than the queue asks for.
			const slack = 0.1
			if got := float64(min(shareOf(state, name), q.asks)); got > dealt[name]+slack || got <= dealt[name]-1-slack {
				t.Fatalf("seed %d: queue %s gets %v of %d GPUs, want %v, among %+v", seed, name, got, capacity, dealt[name], all)
			}
		}
	}
}
