package blueprint

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

func (d drawing) group(queue, priorityClass string, minResources *corev1.ResourceList) *scheduling.PodGroup {
	if minResources == nil {
		minResources = new(cheapestMinimum(d.model).List())
		delete(*minResources, corev1.ResourcePods)
	}
	return &scheduling.PodGroup{
		ObjectMeta: d.meta(cmp.Or(d.Group, d.model.Name), nil),
		Spec: scheduling.PodGroupSpec{
			MinMember: int32(d.model.Minimum), MinResources: minResources, Queue: cmp.Or(queue, scheduling.DefaultQueue), PriorityClassName: priorityClass,
		},
	}
}

// cheapestMinimum is the least of each resource that any set of pods which meets the job's minimum asks for.
// Admission thus never keeps out a gang that could run. The allocator charges the pods that do.
func cheapestMinimum(job *events.Job) (least events.Resources) {
	tasks := slices.Clone(job.Tasks)
	if job.Launcher != nil {
		tasks = append(tasks, *job.Launcher)
	}
	lacking := job.Minimum
	var asked events.Resources
	ownMinimums := job.TaskMinimumsApply()
	for i := range tasks {
		task := &tasks[i]
		asked = asked.Plus(task.Template.Needs.Requests, 1)
		if ownMinimums {
			least = least.Plus(task.Template.Needs.Requests, task.Minimum)
			lacking, task.Replicas = lacking-task.Minimum, task.Replicas-task.Minimum
		}
	}
	for _, resource := range asked {
		price := func(task events.Task) int64 { return task.Template.Needs.Requests.Get(resource.Name) }
		slices.SortFunc(tasks, func(a, b events.Task) int { return cmp.Compare(price(a), price(b)) })
		for i, rest := 0, lacking; i < len(tasks) && rest > 0; i++ {
			least = least.Plus(events.Resources{{Name: resource.Name, Value: price(tasks[i])}}, min(rest, tasks[i].Replicas))
			rest -= tasks[i].Replicas
		}
	}
	return least
}
