package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// isRationed reports whether job-controller decides when the gang gets its pods.
func isRationed(gang *cluster.Gang) bool { return gang.Job != nil && gang.Job.Ration != nil }

// raiseResourceQuota counts from the present limit, in the largest unit that divides the use and all that is asked of it.
func (s *search) raiseResourceQuota(why *events.Reason) remedy {
	namespace, limit, asks := s.key.Namespace, why.Limit[0], why.Asks[0].Value
	quota := s.resourceQuota(why.Name)
	if quota == nil || why.Spare || asks == 0 {
		return remedy{}
	}
	used := quota.Used.Get(limit.Name)
	unit, all := gcd(gcd(asks, used), limit.Value), used+asks
	for _, job := range s.rationedJobs() {
		if job.Quote == nil {
			continue
		}
		for _, task := range tasksOf(job) {
			cost := job.Quote.Costs[quota.Name][task.Name].Get(limit.Name)
			unit, all = gcd(unit, cost), all+cost*int64(task.Replicas)
		}
	}
	return remedy{first: int((used + asks - limit.Value) / unit), most: int((all - limit.Value) / unit), sized: func(size int) Change {
		raised := events.Resources{{Name: limit.Name, Value: limit.Value + int64(size)*unit}}
		return Change{
			Text:     fmt.Sprintf("raise ResourceQuota %s to %s", why.Name, reason.Amounts(raised)),
			Commands: [][]string{patch("resourcequota", namespace, why.Name, fmt.Sprintf(`{"spec":{"hard":%s}}`, events.JSON(raised.List())))},
			apply: func() {
				edited := *s.resourceQuota(why.Name)
				edited.Hard = slices.Clone(edited.Hard)
				edited.Hard[slices.IndexFunc(edited.Hard, func(a events.Amount) bool { return a.Name == limit.Name })] = raised[0]
				s.Apply(&edited)
				s.ration()
			},
		}
	}}
}

func (s *search) resourceQuota(name string) *events.ResourceQuota {
	quotas := s.ResourceQuotas(s.key.Namespace)
	if at := slices.IndexFunc(quotas, func(quota *events.ResourceQuota) bool { return quota.Name == name }); at >= 0 {
		return quotas[at]
	}
	return nil
}

// rationedJobs lists those of the gang's namespace.
func (s *search) rationedJobs() []*cluster.Job {
	jobs := cluster.Where(maps.Values(s.Jobs), func(job *cluster.Job) bool { return job.Ration != nil && job.Namespace == s.key.Namespace })
	slices.SortFunc(jobs, func(a, b *cluster.Job) int { return cmp.Compare(a.UID, b.UID) })
	return jobs
}

func tasksOf(job *cluster.Job) []events.Task {
	if job.Launcher == nil {
		return job.Tasks
	}
	return append(slices.Clone(job.Tasks), *job.Launcher)
}

// ration has job-controller's core divide the namespace's quotas anew.
// Once the gang has its part, every job gets the pods that it is allowed, since they compete for the nodes.
func (s *search) ration() {
	jobs := s.rationedJobs()
	changes := &cluster.Changes{}
	changes.Jobs.Add(jobs...)
	controller := jobcontroller.NewCore(s.State, s.Settings)
	controller.Observe(changes)
	s.Work += len(jobs)
	s.Apply(slices.DeleteFunc(controller.Decide(), func(decision events.Event) bool {
		_, isRation := decision.(*events.Ration)
		return !isRation
	})...)
	if gang := s.gang(); isRationed(gang) && gang.Job.Ration.Granted.IsZero() {
		return
	}
	var pods []events.Event
	for _, job := range jobs {
		if job.Ration != nil && job.Gang != nil {
			pods = append(pods, s.allowedPods(job)...)
		}
	}
	s.Apply(pods...)
}

// allowedPods leaves out the members that are promised, and those that an earlier step has made.
func (s *search) allowedPods(job *cluster.Job) (pods []events.Event) {
	var made cluster.Set[string]
	for _, pod := range job.Gang.Pods {
		made.Add(pod.Name)
	}
	for _, task := range tasksOf(job) {
		if task.Template.Role = task.Name; task.Promised > 0 || (job.MPI != nil && job.MPI.Gated && task.Name == events.LauncherRole) {
			continue
		}
		for _, span := range job.Ration.Allowed[task.Name] {
			for index := span.From; index < span.To; index++ {
				if name := (events.Slot{Task: task.Name, Index: index}).PodName(job.Name); !made.Has(name) {
					pods = append(pods, &events.Pod{Object: s.NewObject(job.Namespace, name), Group: job.Gang.Key.Name, Template: task.Template, Phase: corev1.PodPending})
				}
			}
		}
	}
	return pods
}
