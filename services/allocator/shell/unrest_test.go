package shell

import (
	"testing"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

func TestAPlanStandsOnlyWhileRoomIsMoving(t *testing.T) {
	reserved := func(gang *cluster.Gang) cluster.Changes {
		return cluster.Changes{Reserved: cluster.Set[*cluster.Gang]{gang: {}}}
	}
	preemptor := &cluster.Gang{Placement: &events.Placement{Victims: []events.Victim{{Whole: true}}}}
	for name, c := range map[string]struct {
		changes cluster.Changes
		ago     time.Duration
		stands  time.Duration
	}{
		"a gang has come":               {cluster.Changes{Turnover: true}, 0, 0},
		"the preemptor reserves":        {reserved(preemptor), 0, 0},
		"another gang reserves":         {reserved(&cluster.Gang{}), 0, evictionDelay},
		"a node has come":               {cluster.Changes{NodeFacts: true}, 0, evictionDelay},
		"a pod has just ended":          {cluster.Changes{FreedNodes: cluster.Set[*cluster.Node]{{}: {}}}, evictionDelay / 2, evictionDelay},
		"a pod ended a while ago":       {cluster.Changes{FreedNodes: cluster.Set[*cluster.Node]{{}: {}}}, evictionDelay, 0},
		"a new leader knows of no calm": {*cluster.New().Everything(), 0, evictionDelay},
	} {
		var u unrest
		now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		u.observe(&c.changes, now.Add(-c.ago))
		if stands := u.evictAt(now).Sub(now); stands != c.stands {
			t.Errorf("%s: the plan stands for %s, want %s", name, stands, c.stands)
		}
	}
}
