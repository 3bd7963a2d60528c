package cluster_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

func TestChangesWakeOnlyWhomTheyConcern(t *testing.T) {
	t.Parallel()
	torch := &events.Job{Object: object("job/torch"), Kind: events.KindPyTorch}
	base := gated.then(node("n", gpus(8)), queue("q", ""), launcher("g", true), pod("bound", "g", workerOf("g"), on("n")), pod("waits", "g", workerOf("g")),
		torch, with(group("torch", "q", 1), ownedBy(events.KindPyTorch)))
	for name, c := range map[string]struct {
		event events.Event
		want  string
	}{
		"a reason that is written to a pod": {pod("waits", "g", workerOf("g"), func(p *events.Pod) { p.Told = "why" }), ""},
		"a status that is written to a PodGroup": {
			with(group("g", "q", 3), ownedBy(events.KindMPI), func(g *events.PodGroup) { g.Status.Running = 1 }), "",
		},
		"a bind":                         {pod("waits", "g", workerOf("g"), on("n")), "gang"},
		"a worker that starts":           {pod("bound", "g", workerOf("g"), on("n"), in(corev1.PodRunning)), "gang job"},
		"a worker that is Ready":         {pod("bound", "g", workerOf("g"), on("n"), ready), "gang job gate"},
		"a worker that is being deleted": {pod("bound", "g", workerOf("g"), on("n"), deleting), "gang job lost"},
		"a worker that has failed":       {pod("bound", "g", workerOf("g"), on("n"), in(corev1.PodFailed)), "gang job lost node queue"},
		"a worker that has succeeded":    {pod("bound", "g", workerOf("g"), on("n"), in(corev1.PodSucceeded)), "gang job node queue"},
		"a waiting worker that has gone": {gone("pod/waits"), "gang job"},
		"a new MPIJob":                   {mpiJob("new", 1), "job gate"},
		"an MPIJob that has gone":        {gone("job/g"), "gang job gate"},
		"its PodGroup that has gone":     {gone("group/g"), "gang job gate"},
		"its admission":                  {phase("g", scheduling.PodGroupInqueue), "gang job gate"},
		"its launcher Job":               {launcher("g", false), "gang job gate"},
		"its release":                    {&events.Release{Launcher: object("launcher/g")}, "job gate"},
		"its run":                        {&events.Run{Job: object("job/g"), History: []events.Milestone{{}}}, "job"},
		"another kind of job":            {torch, "job"},
		"the admission of that":          {phase("torch", scheduling.PodGroupInqueue), "gang"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			changes := fold(base.fold(), c.event)
			var got []string
			for i, count := range []int{len(changes.Gangs), len(changes.Jobs), len(changes.Gates), len(changes.Lost), len(changes.FreedNodes), len(changes.FreedQueues)} {
				if count > 0 {
					got = append(got, []string{"gang", "job", "gate", "lost", "node", "queue"}[i])
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("it marks %v, want [%s]", got, c.want)
			}
		})
	}
}
