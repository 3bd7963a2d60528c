package telemetry

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// journey is one PodGroup's way from its creation to its goal.
type journey struct {
	group   *events.PodGroup
	created time.Time
	// reached is the furthest milestone so far, and since is when it was reached.
	reached cluster.Milestone
	since   time.Time
	over    bool
	// lastRan is when the gang was last seen to lose its place, or else was created.
	lastRan time.Time
	runs    bool
	aliases []types.UID
	trace   *gangTrace // nil unless spans are exported
}

// journeys follows every gang of a state.
type journeys struct {
	monitor *Monitor
	byGang  map[*cluster.Gang]*journey
	// byAlias finds a journey by its PodGroup, that one's owner, or the launcher.
	byAlias map[types.UID]*journey
}

func newJourneys(m *Monitor) *journeys {
	return &journeys{monitor: m, byGang: map[*cluster.Gang]*journey{}, byAlias: map[types.UID]*journey{}}
}

func (all *journeys) follow(gang *cluster.Gang) {
	j := all.byGang[gang]
	if j != nil && (gang.Group == nil || gang.Group.UID != j.group.UID) {
		all.end(j, "deleted")
		all.forget(gang)
		j = nil
	}
	if gang.Group == nil {
		return
	}
	if j == nil {
		j = all.begin(gang)
	}
	j.group = gang.Group
	if gang.Job != nil && gang.Job.LauncherJob != nil {
		all.alias(j, gang.Job.LauncherJob.UID)
	}
	milestone, now := all.monitor.state.Milestone(gang), all.monitor.state.Now
	if j.runs && milestone < cluster.GangBound {
		j.lastRan = now
	}
	j.runs = milestone >= cluster.GangBound
	for !j.over && milestone != cluster.GangFinished && j.reached < milestone {
		all.closeStage(j)
		j.reached, j.since = j.reached+1, now
		if all.monitor.speaksForCluster() {
			all.monitor.metrics.countMilestone(j.reached, now.Sub(j.created))
		}
	}
	if milestone >= gang.Goal() {
		all.end(j, milestone.String())
	}
}

func (all *journeys) begin(gang *cluster.Gang) *journey {
	group, now := gang.Group, all.monitor.state.Now
	j := &journey{group: group, created: group.Created, since: group.Created, over: gang.Inherited()}
	if gang.Phase != nil { // from a checkpoint
		j.reached, now = all.monitor.state.Milestone(gang), gang.Phase.Arrived
		j.over = j.reached >= gang.Goal()
	}
	// Kubernetes rounds the creation time down to the second.
	if now.Sub(group.Created) < 2*time.Second {
		j.created, j.since = now, now
	}
	j.lastRan = j.created
	if gang.Admitted() {
		j.since = gang.Phase.Since
	}
	if tracer := all.monitor.tracer; tracer != nil {
		j.trace = tracer.open(group.UID)
	}
	all.byGang[gang] = j
	all.alias(j, group.UID)
	if group.Owner != nil {
		all.alias(j, group.Owner.UID)
		all.monitor.adopt(group.Owner.UID, j)
	}
	return j
}

func (all *journeys) alias(j *journey, uid types.UID) {
	if !slices.Contains(j.aliases, uid) {
		all.byAlias[uid] = j
		j.aliases = append(j.aliases, uid)
	}
}

func (all *journeys) forget(gang *cluster.Gang) {
	j := all.byGang[gang]
	delete(all.byGang, gang)
	for _, uid := range j.aliases {
		if all.byAlias[uid] == j {
			delete(all.byAlias, uid)
		}
	}
}

func (all *journeys) closeStage(j *journey) {
	if m := all.monitor; m.tracer != nil && m.speaksForCluster() {
		m.tracer.recordStage(j, m.state.Now)
	}
}

func (all *journeys) end(j *journey, outcome string) {
	if j.over {
		return
	}
	j.over = true
	if outcome != j.reached.String() {
		all.closeStage(j) // which was cut short
	}
	if m := all.monitor; m.tracer != nil && m.speaksForCluster() {
		m.tracer.recordRoot(j, outcome, m.state.Now)
	}
}
