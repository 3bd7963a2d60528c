package cluster_test

import (
	"fmt"
	"math/rand"
	"testing"
	"testing/quick"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

func TestSilentWithManyAgreesWithACount(t *testing.T) {
	agrees := func(minutes []uint8) bool {
		var facts []events.Event
		for i, minute := range minutes {
			name := fmt.Sprint("node-", i)
			facts = append(facts, &events.Node{
				Object: events.Object{UID: types.UID(name), Name: name}, Unreachable: minute < 100, SilentSince: time.Unix(60*int64(minute%50), 0),
			})
			// A name that only a pod knows is no node.
			facts = append(facts, &events.Pod{
				Object: events.Object{UID: types.UID("pod-" + name)}, Node: "no-" + name,
				Template: events.Template{Needs: events.Needs{Requests: events.Resources{{Name: "pods", Value: 1}}}},
			})
		}
		state := cluster.New()
		state.Fold(events.Message{Events: facts})
		for node := range state.Silent {
			together := 0
			for other := range state.Silent {
				if node.SilentSince.Sub(other.SilentSince).Abs() <= 5*time.Minute {
					together++
				}
			}
			if many := (together >= 3 && together*10 >= len(minutes)) || (together >= 2 && together*2 >= len(minutes)); many != state.SilentWithMany(node) {
				return false
			}
		}
		return true
	}
	if err := quick.Check(agrees, &quick.Config{MaxCount: 500, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}
