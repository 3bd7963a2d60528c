package jobcontroller

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// TestRandomHistories holds Volcano Jobs with random policies to what must be so whatever happens to them.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dice := rand.New(rand.NewPCG(seed, 0))
			w := newWorld(t, parseJob(t, events.KindVolcano, randomSpec(dice)))
			w.settle()
			faults := 0
			for range 25 {
				// Muster may die part-way through its answer, and lose its log.
				w.writesLeft = pick(dice, -1, -1, 1, 2, 3)
				faults += w.randomStep(dice)
				if w.settle(); w.writesLeft == 0 {
					w.startLog()
				}
				w.writesLeft = -1
				w.settle()
				if retries := w.entry().Run.Retries; retries > min(faults, w.entry().MaxRetry) {
					t.Fatalf("%d retries were spent on %d faults", retries, faults)
				}
				w.expectStaffed()
				w.expectAdoptionChangesNothing(dice)
			}
		})
	}
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func randomSpec(dice *rand.Rand) string {
	policies := func() string {
		var list []string
		for _, event := range []string{"PodFailed", "PodEvicted", "TaskCompleted"} {
			if dice.IntN(2) == 0 {
				action := pick(dice, "RestartJob", "RestartJob", "RestartTask", "RestartPod", "RestartPartition", "AbortJob", "CompleteJob")
				list = append(list, fmt.Sprintf("{event: %s, action: %s}", event, action))
			}
		}
		return strings.Join(list, ", ")
	}
	return fmt.Sprintf(`{maxRetry: 6, policies: [%s], tasks: [
		{name: a, replicas: 4, partitionPolicy: {totalPartitions: 2, partitionSize: 2}, policies: [%s], template: POD},
		{name: b, replicas: 1, dependsOn: {name: [%s]}, template: POD}]}`, policies(), policies(), pick(dice, "", "a"))
}

// randomStep returns how many retries it may cost.
func (w *world) randomStep(dice *rand.Rand) int {
	var unfinished []string
	for _, name := range slices.Sorted(maps.Keys(w.objects)) {
		if pod, is := w.objects[name].(*corev1.Pod); is && (pod.Status.Phase == corev1.PodPending || pod.Status.Phase == corev1.PodRunning) {
			unfinished = append(unfinished, strings.TrimPrefix(name, "j-"))
		}
	}
	switch verb := pick(dice, "run", "run", "succeed", "fail", "delete", "drain", "command"); {
	case verb == "command" || len(unfinished) == 0:
		w.play("command", []string{pick(dice, "AbortJob", "ResumeJob", "ResumeJob")}, "")
	case verb == "run":
		w.editPods(verb, unfinished)
	case verb == "drain":
		pod := []string{pick(dice, unfinished...)}
		w.editPods(verb, pod)
		w.editPods("delete", pod)
	default:
		w.editPods(verb, []string{pick(dice, unfinished...)})
		return 1
	}
	return 0
}

// expectStaffed checks that an active job lacks only pods that wait for others, and that a stopped one has none running.
func (w *world) expectStaffed() {
	job := w.entry()
	pods := newRoster(job, job.Run)
	for _, c := range pods.crews {
		if job.Run.Active() && c.vacant() > 0 && !pods.awaitsOthers(c) {
			w.tb.Fatalf("task %s of a %s job lacks %d pods", c.Name, job.Run.Phase(), c.vacant())
		}
	}
	for _, pod := range job.Pods {
		if !job.Run.Active() && !isFinished(pod) {
			w.tb.Fatalf("a %s job still has pod %s", job.Run.Phase(), pod.Name)
		}
	}
}

func (w *world) expectAdoptionChangesNothing(dice *rand.Rand) {
	summary := func() string {
		uids := map[string]types.UID{}
		for name, object := range w.objects {
			uids[name] = object.GetUID()
		}
		return fmt.Sprint(uids, string(events.JSON(w.entry().VolcanoStatus)))
	}
	before := summary()
	w.advance(time.Second)
	pick(dice, w.newLeader, w.newLeader, w.startLog)()
	if w.settle(); summary() != before {
		w.tb.Fatalf("a new leader changed\n%s\ninto\n%s", before, summary())
	}
}
