package storm

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/explain"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// TestExplainInAStorm asks about each gang that waits, at moments in which anything may be under way. It plays one seed in 19.
func TestExplainInAStorm(t *testing.T) {
	const moments = 8
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed += 19 {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range moments {
				for range steps / moments {
					w.step()
					w.noteTraining()
				}
				w.checkExplanations()
			}
		})
	}
}

func (w *world) checkExplanations() {
	moment := history.NewMoment()
	for _, message := range w.messages {
		moment.Fold(message)
	}
	c := trial.New(moment)
	for _, gang := range slices.SortedFunc(maps.Values(c.Gangs), cluster.ByArrival) {
		if c.Gangs[gang.Key] == nil || c.Why(c.Gangs[gang.Key]) == nil {
			continue
		}
		e := explain.Gang(c, gang.Key)
		if e.Why == nil {
			continue
		}
		if e.Stage == explain.Spec && e.Why.Cause != events.Unsupported {
			w.t.Errorf("%s is said to be unfit to run: %s", gang.Key, e.Message)
		}
		for _, key := range keepersNamedIn(e.Why) {
			keeper := c.NameOf(ref.Find(c.State, key).Key)
			if !slices.ContainsFunc(e.InTheWay, func(b explain.Blocker) bool { return b.Job == keeper }) {
				w.t.Errorf("%s is not in the way of %s, which has %+v and says: %s", key, gang.Key, e.InTheWay, e.Message)
			}
		}
	}
}

func keepersNamedIn(why *events.Reason) (keys []string) {
	if (why.Cause == events.OverQuota || why.Cause == events.Guaranteed) && why.Detail != "" {
		keys = append(keys, why.Detail)
	}
	for _, o := range why.Obstacles {
		if o.Constraint == events.Reserved || o.Constraint == events.Held {
			keys = append(keys, o.Name)
		}
	}
	return keys
}
