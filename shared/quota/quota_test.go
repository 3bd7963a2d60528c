package quota_test

import (
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/quota"
)

func TestTightestCeiling(t *testing.T) {
	t.Parallel()
	family := queues{"p": {capability: 10}, "a": {parent: "p", capability: 6, uses: 2, asks: 99}, "b": {parent: "p", uses: 1}}
	for name, c := range map[string]struct {
		charges   map[string]int
		wantQueue string
		wantLeft  int64
	}{
		"is the capability less the use":        {nil, "a", 4},
		"counts a charge":                       {map[string]int{"a": 3}, "a", 1},
		"counts a refund":                       {map[string]int{"a": -2}, "a", 6},
		"is the parent's if a sibling fills it": {map[string]int{"b": 5}, "p", 2},
		"leaves nothing once it is exceeded":    {map[string]int{"a": 5}, "a", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ledger := quota.NewLedger(family.on(4)) // the cluster's size is no ceiling
			for queue, times := range c.charges {
				ledger.Charge(queue, gpus(1), times)
			}
			ceilings, closed := ledger.Ceilings("a")
			if got := quota.Tightest(ceilings, gpu); got.Queue != c.wantQueue || got.Left != c.wantLeft || closed != nil {
				t.Errorf("got %+v and %v, want %d left in %s", got, closed, c.wantLeft, c.wantQueue)
			}
		})
	}
}

func TestQueueTakesNoWork(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		queues    queues
		wantCause events.Cause
		wantName  string
	}{
		"if it is missing":         {queues{}, events.QueueMissing, "a"},
		"if its parent is missing": {queues{"a": {parent: "p"}}, events.QueueMissing, "p"},
		"if it is closed":          {queues{"a": {parent: "p", closed: true}, "p": {closed: true}}, events.QueueNotOpen, "a"},
		"if its parent is closed":  {queues{"a": {parent: "p"}, "p": {closed: true}}, events.QueueNotOpen, "p"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, why := quota.NewLedger(c.queues.on(12)).Ceilings("a"); why == nil || why.Cause != c.wantCause || why.Name != c.wantName {
				t.Errorf("the reason is %+v, want %s of %s", why, c.wantCause, c.wantName)
			}
		})
	}
}

func TestFault(t *testing.T) {
	t.Parallel()
	for want, all := range map[string]queues{
		"":                         {"a": {capability: 99, deserved: 12}, "b": {parent: "a", guarantee: 12}, "c": {parent: "a", guarantee: 13}},
		"leads back to it":         {"a": {parent: "b"}, "b": {parent: "a"}},
		"does not exist":           {"a": {parent: "b"}},
		"more than its capability": {"a": {capability: 2, deserved: 3}},
		"of 3 nvidia.com/gpu is more than its capability of 2": {"a": {capability: 2, guarantee: 3}},
		"more than the 2 that it deserves":                     {"a": {guarantee: 3, deserved: 2}},
		`more than the 2 of queue "c" above it`:                {"a": {parent: "b", capability: 3}, "b": {parent: "c"}, "c": {capability: 2}},
		"7 nvidia.com/gpu, more than its own guarantee of 6":   {"a": {guarantee: 6}, "b": {parent: "a", guarantee: 4}, "c": {parent: "a", guarantee: 3}},
		"more than the cluster":                                {"a": {guarantee: 13}},
		"is ignored while":                                     {"a": {guarantee: 25}},
		"all that there is counts":                             {"a": {guarantee: 24}},
		"or its parent has":                                    {"a": {parent: "b", guarantee: 3}, "b": {capability: 2}},
		"children are guaranteed more":                         {"a": {}, "b": {parent: "a", guarantee: 7}, "c": {parent: "a", guarantee: 6}},
	} {
		state := all.on(12)
		if got := quota.NewCheck(state).Fault(state.Queues["a"]); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("among %+v the fault of a is %q, want %q", all, got, want)
		}
	}
}

func TestWhoComesFirst(t *testing.T) {
	t.Parallel()
	// In each case the queue "first" comes before "second".
	for name, all := range map[string]queues{
		"the one that uses less":                      {"first": {uses: 1}, "second": {uses: 2}},
		"use counts by weight":                        {"first": {uses: 5, weight: 3}, "second": {uses: 2}},
		"a priority before less use":                  {"first": {uses: 5, priority: 1}, "second": {}},
		"under what is deserved before a priority":    {"first": {uses: 5, deserved: 6}, "second": {priority: 1}},
		"under a guarantee before what is deserved":   {"first": {uses: 5, guarantee: 6}, "second": {deserved: 6}},
		"the smaller part of a guarantee":             {"first": {uses: 3, guarantee: 8}, "second": {uses: 1, guarantee: 2}},
		"a guarantee that is met counts no more":      {"first": {uses: 1}, "second": {uses: 2, guarantee: 2}},
		"nor does one far beyond the cluster":         {"first": {uses: 1}, "second": {uses: 2, guarantee: 25}},
		"but one that lacks some nodes does":          {"first": {uses: 2, guarantee: 24}, "second": {uses: 1}},
		"the dominant resource counts":                {"first": {uses: 2}, "second": {uses: 1, usesCPU: 90}},
		"but not while only another one is contended": {"first": {uses: 1, usesCPU: 90, asks: 99}, "second": {uses: 2}},
		"cousins go by their parents": {
			"p": {}, "first": {parent: "p", uses: 1}, "q": {uses: 5}, "second": {parent: "q", priority: 1},
		},
		"a parent's own gangs are weighed against its child": {"first": {uses: 1}, "second": {parent: "first", uses: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			state := all.on(12)
			ledger := quota.NewLedger(state)
			first, second := quota.NewScales(ledger, ledger.Everywhere()).AtFork(state.Queues["first"], state.Queues["second"])
			if first.Compare(second) >= 0 || second.Compare(first) <= 0 {
				t.Errorf("%+v does not come before %+v", first, second)
			}
		})
	}
}
