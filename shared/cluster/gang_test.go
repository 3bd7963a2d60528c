package cluster_test

import (
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// gated is an MPIJob of two workers, with its PodGroup.
var gated = log{mpiJob("g", 2), with(group("g", "q", 3), ownedBy(events.KindMPI))}

func TestLacking(t *testing.T) {
	t.Parallel()
	type roles = map[string]int
	needs := func(total int, each roles) *events.PodGroup {
		return with(group("g", "q", total), func(g *events.PodGroup) { g.MinTaskMember = each })
	}
	for name, c := range map[string]struct {
		log       log
		wantTotal int
		wantRoles roles
	}{
		"bound and succeeded members count": {log{needs(3, nil), pod("a", "g", on("n")), pod("b", "g", on("n"), in(corev1.PodSucceeded))}, 1, nil},
		"waiting, failed and leaving ones do not": {
			log{needs(3, nil), pod("a", "g"), pod("b", "g", on("n"), in(corev1.PodFailed)), pod("c", "g", on("n"), deleting)}, 3, nil,
		},
		"one role does not make up for another": {
			log{needs(2, roles{"ps": 1, "worker": 1}), pod("a", "g", on("n"), as("worker")), pod("b", "g", on("n"), as("worker"))}, 0, roles{"ps": 1},
		},
		"role minimums beyond the total do not apply":       {log{needs(2, roles{"ps": 1, "worker": 2})}, 2, nil},
		"a gated launcher is promised":                      {gated, 2, nil},
		"its pod takes the place of the promise":            {gated.then(pod("l", "g", launcherOf("g"))), 3, nil},
		"a suspended job promises none":                     {gated.then(with(mpiJob("g", 2), func(j *events.MPIJob) { j.Active = false })), 3, nil},
		"a launcher that minMember leaves out comes on top": {gated.then(with(group("g", "q", 2), ownedBy(events.KindMPI))), 2, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := gangOf(c.log.fold(), "g").Lacking(cluster.Tally.Placed); got.Total != c.wantTotal || !maps.Equal(got.Roles, c.wantRoles) {
				t.Errorf("it lacks %+v, want %d and %v", got, c.wantTotal, c.wantRoles)
			}
		})
	}
}

func TestMilestonesOfAGatedJob(t *testing.T) {
	t.Parallel()
	worker := func(name string, edits ...func(*events.Pod)) *events.Pod {
		return pod(name, "g", append(edits, workerOf("g"), on("n"))...)
	}
	state := gated.fold()
	for _, step := range []struct {
		event events.Event
		want  cluster.Milestone
	}{
		{launcher("g", true), cluster.GangWaiting},
		{phase("g", scheduling.PodGroupInqueue), cluster.GangAdmitted},
		{worker("a", ready), cluster.GangAdmitted},
		{worker("b"), cluster.GangBound},
		{worker("b", ready), cluster.GangReady},
		{worker("b", ready, deleting), cluster.GangAdmitted},
		{worker("c"), cluster.GangBound},
		{worker("c", ready), cluster.GangReady},
		{launcher("g", false), cluster.GangReleased},
		{with(launcher("g", false), func(l *events.Launcher) { l.Finished = true }), cluster.GangFinished},
	} {
		fold(state, step.event)
		if got := state.Milestone(gangOf(state, "g")); got != step.want {
			t.Fatalf("after %s the gang is %v, want %v", events.JSON(step.event), got, step.want)
		}
	}
}

func TestPhaseBelongsToOnePodGroup(t *testing.T) {
	t.Parallel()
	first, admit := log{group("g", "q", 1)}, phase("g", scheduling.PodGroupInqueue)
	for name, c := range map[string]struct {
		log          log
		wantAdmitted bool
	}{
		"an edit keeps it":                        {first.then(admit, group("g", "q", 2)), true},
		"a successor does not inherit it":         {first.then(admit, group("g#2", "q", 1)), false},
		"one that comes late is dropped":          {first.then(group("g#2", "q", 1), admit), false},
		"a late Gone does not harm the successor": {first.then(group("g#2", "q", 1), phase("g#2", scheduling.PodGroupInqueue), gone("group/g")), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := gangOf(c.log.fold(), "g").Admitted(); got != c.wantAdmitted {
				t.Errorf("admitted is %t", got)
			}
		})
	}
}

func TestQuarantineHidesAPodGroupUntilItEnds(t *testing.T) {
	t.Parallel()
	ends := noon.Add(time.Minute)
	state := log{group("g", "q", 1), pod("p", "g"), quarantine("group/g", ends), group("g", "q", 2)}.fold()
	gang := gangOf(state, "g")
	if gang.Group != nil || state.Why(gang).Cause != events.Quarantined || !state.QuarantineEnds().Equal(ends) {
		t.Fatalf("until %v the gang has the PodGroup %v and the reason %v", state.QuarantineEnds(), gang.Group, state.Why(gang))
	}
	changes := state.Fold(events.Message{Time: ends})
	if gang.Group == nil || gang.Group.MinMember != 2 || !changes.Gangs.Has(gang) {
		t.Errorf("afterwards it has the PodGroup %v, want the edited one, as a change", gang.Group)
	}
}
