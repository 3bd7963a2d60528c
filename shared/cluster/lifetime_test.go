package cluster_test

import (
	"testing"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
)

func TestWhenPodsThatAreBoundAtNoonMustHaveEnded(t *testing.T) {
	t.Parallel()
	const minute, never = time.Minute, -1
	job := func(clean mpi.CleanPodPolicy) *events.Job {
		return &events.Job{Object: object("job/g"), Kind: events.KindPyTorch, Deadline: new(60 * minute), Clean: clean}
	}
	run := func(phase batch.JobPhase, ago time.Duration) *events.Run {
		return &events.Run{Job: object("job/g"), History: []events.Milestone{{Phase: phase}}, Started: noon.Add(-ago)}
	}
	outsider := func(name string, deadline time.Duration) *events.Pod {
		return pod(name, "g", func(p *events.Pod) { p.Deadline = deadline })
	}
	member := func(name string, deadline time.Duration) *events.Pod {
		return with(outsider(name, deadline), func(p *events.Pod) { p.Member = &events.Member{Job: "job/g"} })
	}
	// The job has 10 minutes left.
	base := log{job(mpi.CleanPodPolicyRunning), run(batch.Running, 50*minute), with(group("g", "q", 1), ownedBy(events.KindPyTorch))}
	for name, c := range map[string]struct {
		log  log
		want time.Duration
	}{
		"a job's deadline runs from its start":       {log{member("a", 0)}, 10 * minute},
		"a pod's own runs from its bind":             {log{member("a", 5*minute)}, 5 * minute},
		"the earlier of the two counts":              {log{member("a", 20*minute)}, 10 * minute},
		"the last pod counts":                        {log{member("a", 5*minute), member("b", 7*minute)}, 7 * minute},
		"the job's covers a pod with none":           {log{member("a", 5*minute), member("b", 0)}, 10 * minute},
		"it does not cover a pod of another owner":   {log{member("a", 0), outsider("b", 0)}, never},
		"such a pod needs its own":                   {log{member("a", 5*minute), outsider("b", 20*minute)}, 20 * minute},
		"a job that is overdue ends at once":         {log{member("a", 0), run(batch.Running, 70*minute)}, 0},
		"a suspended job has no deadline":            {log{member("a", 0), run(events.Suspended, 50*minute)}, never},
		"nor has one that leaves its pods running":   {log{member("a", 0), job(mpi.CleanPodPolicyNone)}, never},
		"nor one that is left to another controller": {log{member("a", 0), &events.Run{Job: object("job/g")}}, never},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var want, last time.Time
			if c.want != never {
				want = noon.Add(c.want)
			}
			state := base.then(c.log...).fold()
			gang := gangOf(state, "g")
			if got := gang.WaitingLifetime().End(noon); !got.Equal(want) {
				t.Errorf("while they wait it is %v, want %v", got, want)
			}
			for _, event := range c.log {
				if p, is := event.(*events.Pod); is {
					fold(state, with(new(*p), on("n"), func(p *events.Pod) { p.Since = noon }))
					if end := state.Pods[p.UID].End(); end.IsZero() || end.After(last) {
						last = end
					}
				}
			}
			if !last.Equal(want) {
				t.Errorf("once they are bound it is %v, want %v", last, want)
			}
		})
	}
}
