package cluster_test

import (
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

func TestRefusalIsBlamedForMissingPods(t *testing.T) {
	source := events.TemplateSource{Name: "g", Digest: "1"}
	job := with(mpiJob("g", 1), func(j *events.MPIJob) { j.Launcher = events.Template{Role: events.LauncherRole, Source: &source} })
	workers := log{job, with(group("g", "default", 2), ownedBy(events.KindMPI)), pod("a", "g", on("n"))}
	dryRun := func(message string) *events.Preview {
		return &events.Preview{Group: object("group/g"), Members: []events.MemberPreview{{Role: events.LauncherRole, Source: source, Failed: true, Message: message}}}
	}
	wait := func(why events.Reason) *events.Wait { return &events.Wait{Group: object("group/g"), Why: &why} }
	noRoom := func(constraint events.Constraint) *events.Wait {
		return wait(events.Reason{Cause: events.NoRoom, Name: events.LauncherRole, Obstacles: []events.Obstacle{{Constraint: constraint, Nodes: 1}}})
	}
	tooFew, rejection := wait(events.Reason{Cause: events.TooFewPods}), &events.Rejection{Job: job.Object, Task: "worker", Message: "no"}
	for name, c := range map[string]struct {
		log log
		// wantTold is what the PodGroup says, and wantShown what the tools do.
		wantTold, wantShown events.Cause
	}{
		"the launcher is not due":     {log: workers.then(dryRun("no"), launcher("g", true))},
		"the launcher is released":    {workers.then(dryRun("no"), launcher("g", false)), events.DryRunRefused, events.DryRunRefused},
		"the dry run got no answer":   {log: workers.then(dryRun(""), launcher("g", false))},
		"the launcher came after all": {log: workers.then(dryRun("no"), launcher("g", false), pod("l", "g", launcherOf("g")))},
		"no node suits the template":  {workers.then(dryRun("no"), noRoom(events.Tainted)), events.NoRoom, events.DryRunRefused},
		"the nodes are busy":          {workers.then(dryRun("no"), noRoom(events.Occupied)), events.NoRoom, events.NoRoom},
		"a job's pods are refused":    {workers.then(tooFew, rejection), events.PodRefused, events.PodRefused},
		"the refusal is taken back":   {workers.then(tooFew, rejection, &events.Rejection{Job: job.Object}), events.TooFewPods, events.TooFewPods},
	} {
		t.Run(name, func(t *testing.T) {
			cause := func(why *events.Reason) events.Cause {
				if why == nil {
					return ""
				}
				return why.Cause
			}
			folded, restored := c.log.fold(), cluster.New()
			fold(restored, folded.Snapshot()...)
			for _, state := range []*cluster.State{folded, restored} {
				gang := gangOf(state, "g")
				if told, shown := cause(state.Why(gang)), cause(state.WhyWaiting(gang)); told != c.wantTold || shown != c.wantShown {
					t.Errorf("the causes are %q and %q, want %q and %q", told, shown, c.wantTold, c.wantShown)
				}
			}
		})
	}
}
