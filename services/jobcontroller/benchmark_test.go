package jobcontroller

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
)

// BenchmarkMessage is what the core and the shell spend on a message about the pods of a running job.
func BenchmarkMessage(b *testing.B) {
	for _, size := range []int{8, 1024, 20_000} {
		b.Run(fmt.Sprint("pods=", size), func(b *testing.B) {
			w := newWorld(b, parseJob(b, events.KindVolcano, fmt.Sprintf("tasks: [{name: a, replicas: %d, template: POD}]", size)))
			w.writesLeft = 1 // the PodGroup
			w.settle()
			drawn, facts := w.blueprint(), []events.Event{}
			for index := range size {
				pod := drawn.Pod(events.Slot{Task: "a", Index: index})
				pod.UID, pod.Status.Phase = types.UID(pod.Name), corev1.PodRunning
				facts = append(facts, watcher.Project(pod))
			}
			w.append(0, facts...)
			w.settle()
			job, c := w.entry(), &controller{state: w.state}
			for b.Loop() {
				c.decide(job)
				pods := newRoster(job, job.Run)
				volcanoStatus(job, pods, nil)
				newPlan(w.state, job, pods, terms{})
			}
		})
	}
}
