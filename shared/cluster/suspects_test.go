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

func TestSilentTogetherAgreesWithSilentWithMany(t *testing.T) {
	agrees := func(minutes []uint8) bool {
		var facts []events.Event
		for i, minute := range minutes {
			name := fmt.Sprint("node-", i)
			facts = append(facts, &events.Node{
				Object: events.Object{UID: types.UID(name), Name: name}, Unreachable: minute < 100, SilentSince: time.Unix(60*int64(minute%50), 0),
			})
		}
		state := cluster.New()
		state.Fold(events.Message{Events: facts})
		many := state.SilentTogether()
		for _, node := range state.Nodes {
			if many.Has(node) != state.SilentWithMany(node) {
				return false
			}
		}
		return true
	}
	if err := quick.Check(agrees, &quick.Config{MaxCount: 500, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}
