package jobcontroller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/resourcequota"
)

// terms is what a plan knows of the ResourceQuotas of the job's namespace.
type terms struct {
	quotas []*events.ResourceQuota
	basis  string
	quote  *events.Quote
	ration *events.Ration
	// hasPods is set if the job's own pods may be why a dry run is refused.
	hasPods bool
}

func newTerms(state *cluster.State, defaults *cluster.Defaults, job *cluster.Job) terms {
	t := terms{quotas: state.ResourceQuotas(job.Namespace), quote: job.Quote, ration: job.Ration, hasPods: len(job.Pods) > 0}
	if len(t.quotas) == 0 {
		return terms{}
	}
	parts := []string{defaults.Digest(job.Namespace)}
	for _, quota := range t.quotas {
		parts = append(parts, quota.Name, string(events.JSON(quota.Hard)), string(events.JSON(quota.Scopes)))
	}
	t.basis = events.Digest(parts...)
	return t
}

// allows reports whether a slot may get a pod now.
func (t terms) allows(slot events.Slot) bool { return len(t.quotas) == 0 || t.ration.Allows(slot) }

func (t terms) isOutdated(job *events.Job) bool {
	return len(t.quotas) > 0 && (t.quote == nil || t.quote.Generation != job.Generation || t.quote.Basis != t.basis)
}

// dryRuns asks what the job's pods cost. After a grant that failed, it also asks whether they would pass, before any is made again.
func dryRuns(job *cluster.Job, t terms) (chores []chore) {
	if job.Run.Active() && t.isOutdated(job.Job) {
		// One that only replaces a usable quote is background work, which also gives admission's caches time to see the change.
		chores = append(chores, chore{name: fmt.Sprint("quote ", job.Generation, t.basis), once: isQuoted(job, t.quotas), do: (*site).reportQuote})
	}
	if t.ration == nil || t.ration.Failures == 0 || t.ration.Granted.IsZero() {
		return chores
	}
	for _, staffing := range job.Run.Staff {
		if spans := t.ration.Allowed[staffing.Task]; len(spans) > 0 && !staffing.Held {
			chores = append(chores, chore{name: fmt.Sprint("try ", staffing.Task, t.ration.Granted), once: true, do: func(s *site, ctx context.Context) error {
				_, err := s.kube.DryRunPod(ctx, s.job.Namespace, samplePod(s.Blueprint, s.job, staffing.Task))
				return ofTask(staffing.Task, err)
			}})
		}
	}
	return chores
}

// samplePod has a name that is not taken. A launcher's has no owner, so the gate passes it by.
func samplePod(b *blueprint.Blueprint, job *events.Job, task string) *corev1.Pod {
	var pod *corev1.Pod
	if job.Launcher != nil && task == job.Launcher.Name {
		template := b.Launcher.Spec.Template.DeepCopy()
		pod = &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	} else {
		pod = b.Pod(events.Slot{Task: task})
	}
	pod.Name, pod.GenerateName = "", job.Name+"-"+task+"-"
	return pod
}

// answer is what the API server said of a task's pod.
type answer struct {
	// pod is as admission left it or, if it was refused, as it was written.
	pod     *corev1.Pod
	refusal error
}

func (s *site) reportQuote(ctx context.Context) error {
	var mu sync.Mutex
	answers := map[string]answer{}
	err := actions.Each(ctx, tasksOf(s.job), func(ctx context.Context, task string) error {
		written := samplePod(s.Blueprint, s.job, task)
		pod, err := s.kube.DryRunPod(ctx, s.job.Namespace, written)
		if err != nil && !kube.IsRefusal(err) {
			return err
		} else if err != nil {
			pod = written
		}
		mu.Lock()
		defer mu.Unlock()
		answers[task] = answer{pod, err}
		return nil
	})
	if err != nil {
		return err
	}
	s.quote = s.newQuote(s.job, answers)
	return s.report(ctx, s.quote)
}

// tasksOf names the tasks that have pods.
func tasksOf(job *events.Job) (names []string) {
	for i := range job.Tasks {
		if job.Tasks[i].Replicas > 0 {
			names = append(names, job.Tasks[i].Name)
		}
	}
	if job.Launcher != nil {
		names = append(names, job.Launcher.Name)
	}
	return names
}

// newQuote errs low where a dry run was refused: a cost that is too low is put right by the next refusal, and one that is too high never is.
// Admission can change which scopes a pod is in, so it is then taken to be in none.
func (t terms) newQuote(job *events.Job, answers map[string]answer) *events.Quote {
	quote := &events.Quote{Job: job.Object, Generation: job.Generation, Basis: t.basis, Costs: map[string]events.TaskCosts{}}
	for _, quota := range t.quotas {
		quote.Costs[quota.Name] = events.TaskCosts{}
	}
	for task, a := range answers {
		pod, refuser := resourcequota.Describe(a.pod), ""
		if a.refusal != nil {
			refuser, _ = resourcequota.Refusal(a.refusal.Error())
		}
		for _, quota := range t.quotas {
			switch costs := quote.Costs[quota.Name]; {
			case a.refusal != nil && t.hasPods && t.quote != nil && t.quote.Costs[quota.Name][task] != nil:
				costs[task] = t.quote.Costs[quota.Name][task]
			case len(quota.Scopes) == 0 || quota.Name == refuser || (a.refusal == nil && pod.Matches(quota)):
				costs[task] = pod.Cost(quota)
			}
		}
		if a.refusal != nil {
			learn(quote, task, a.refusal)
		}
	}
	return quote
}

// learn puts into a quote what a quota's refusal says of a task's pods.
func learn(quote *events.Quote, task string, refusal error) {
	quota, asked := resourcequota.Refusal(refusal.Error())
	if _, known := quote.Costs[quota]; !known || len(asked) == 0 {
		return
	}
	costs := events.TaskCosts{}
	maps.Copy(costs, quote.Costs[quota])
	others := slices.DeleteFunc(slices.Clone(costs[task]), func(amount events.Amount) bool { return asked.Get(amount.Name) > 0 })
	costs[task] = others.Plus(asked, 1)
	quote.Costs = maps.Clone(quote.Costs)
	quote.Costs[quota] = costs
}

// podError is the failure to make a pod of a task.
type podError struct {
	error
	task string
}

func (e podError) Unwrap() error { return e.error }

func ofTask(task string, err error) error {
	if err == nil {
		return nil
	}
	return podError{err, task}
}

// afterRefusal returns the quote that tells the core of a refused write, or nil if there is nothing new to tell.
func (t terms) afterRefusal(refusal error) *events.Quote {
	if t.quote == nil || t.ration == nil {
		return nil
	}
	quote := *t.quote
	if failure, is := errors.AsType[podError](refusal); is {
		learn(&quote, failure.task, refusal)
	}
	if t.ration.Due > 0 && !t.ration.Granted.IsZero() {
		quote.Refused = t.ration.Granted
	}
	if events.Same(&quote, t.quote) {
		return nil
	}
	return &quote
}
