package watcher

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
)

// The labels that JobSet's controller gives to pods, and the annotations that it reads.
const (
	jobSetNameLabel = "jobset.sigs.k8s.io/jobset-name"
	jobSetUIDLabel  = "jobset.sigs.k8s.io/jobset-uid"
	stepLabel       = "jobset.sigs.k8s.io/replicatedjob-name"
	attemptLabel    = "jobset.sigs.k8s.io/restart-attempt"

	exclusiveTopologyKey = "alpha.jobset.sigs.k8s.io/exclusive-topology"
	labelledNodesKey     = "alpha.jobset.sigs.k8s.io/node-selector"
)

// maxSteps bounds the work of telling which are due.
const maxSteps = 256

var jobSets = schema.FromAPIVersionAndKind(events.JobSetAPIVersion, events.JobSetKind).GroupVersion().WithResource("jobsets")

// jobSet is the part of a JobSet that Muster reads.
type jobSet struct {
	Spec struct {
		ReplicatedJobs []replicatedJob `json:"replicatedJobs"`
		Suspend        bool            `json:"suspend"`
		StartupPolicy  struct {
			Order string `json:"startupPolicyOrder"`
		} `json:"startupPolicy"`
	} `json:"spec"`
	Status struct {
		TerminalState string `json:"terminalState"`
		Steps         []struct {
			Name      string `json:"name"`
			Succeeded int32  `json:"succeeded"`
		} `json:"replicatedJobsStatus"`
	} `json:"status"`
}

type replicatedJob struct {
	Name      string                  `json:"name"`
	Replicas  *int32                  `json:"replicas"`
	Template  batchv1.JobTemplateSpec `json:"template"`
	DependsOn []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"dependsOn"`
}

// jobSetOf returns the JobSet whose Job has made a pod, or nil.
func jobSetOf(pod *corev1.Pod) *events.Owner {
	name, uid := pod.Labels[jobSetNameLabel], pod.Labels[jobSetUIDLabel]
	if name == "" || uid == "" {
		return nil
	}
	return &events.Owner{APIVersion: events.JobSetAPIVersion, Kind: events.JobSetKind, Name: name, UID: types.UID(uid)}
}

func attemptOf(pod *corev1.Pod) int {
	attempt, _ := strconv.Atoi(pod.Labels[attemptLabel]) // anything else is the first
	return attempt
}

// projectJobSet has a fact for every JobSet, since the automatic group is not made without one.
func projectJobSet(object *unstructured.Unstructured) *events.JobSet {
	if object.GetAPIVersion() != events.JobSetAPIVersion || object.GetKind() != events.JobSetKind {
		return nil
	}
	var set jobSet
	faults, _ := blame.Decode(events.JSON(object.Object), &set) // it is an object
	tame(&set)
	annotations, members := object.GetAnnotations(), set.members()
	fact := &events.JobSet{
		Object: identify(object), Owner: controllerOf(object), Group: cmp.Or(members.group, events.AutomaticGroupName(object.GetUID())),
		Queue:     clip(cmp.Or(set.queueOf(members), annotations[scheduling.QueueNameAnnotationKey])),
		MinMember: clip(annotations[scheduling.VolcanoGroupMinMemberAnnotationKey]),
		Suspended: set.Spec.Suspend, Ended: set.Status.TerminalState != "" || object.GetDeletionTimestamp() != nil,
	}
	if len(set.Spec.ReplicatedJobs) > maxSteps {
		fact.Fault = "it has " + excess(maxSteps, "replicated jobs")
		return fact
	}
	steps := set.steps(object, members)
	if fact.Fault = cmp.Or(faultText(faults.BeyondStatus()), sharedRole(steps)); fact.Fault == "" {
		fact.Steps = steps
	}
	return fact
}

// membership is what a pod template says of who places its pods, and with whom.
type membership struct{ scheduler, group string }

func (job *replicatedJob) membership() membership {
	pod := &job.Template.Spec.Template
	group := cmp.Or(nativeGroupOf(&corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}), clip(pod.Annotations[scheduling.KubeGroupNameAnnotationKey]))
	return membership{cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName), group}
}

// members returns the membership of the steps that make the gang. Those that do not name Muster may have
// another of its names, or get it from a webhook. Steps with no group come first, since only they need the JobSet to have one.
func (set *jobSet) members() (best membership) {
	bestRank := -1
	for i := range set.Spec.ReplicatedJobs {
		m, rank := set.Spec.ReplicatedJobs[i].membership(), 0
		if m.scheduler == events.SchedulerName {
			rank = 4
		} else if m.scheduler != corev1.DefaultSchedulerName {
			rank = 2
		}
		if m.group == "" {
			rank++
		}
		if rank > bestRank {
			best, bestRank = m, rank
		}
	}
	return best
}

// queueOf returns the first queue that a member's template names, so that the gang stays in one from step to step.
func (set *jobSet) queueOf(members membership) (queue string) {
	for i := range set.Spec.ReplicatedJobs {
		if job := &set.Spec.ReplicatedJobs[i]; job.membership() == members {
			queue = cmp.Or(queue, job.Template.Spec.Template.Annotations[scheduling.QueueNameAnnotationKey])
		}
	}
	return queue
}

func (set *jobSet) steps(object metav1.Object, members membership) (steps []events.Step) {
	succeeded, annotations := map[string]int32{}, object.GetAnnotations()
	for _, status := range set.Status.Steps {
		succeeded[status.Name] = status.Succeeded
	}
	for i := range set.Spec.ReplicatedJobs {
		job := &set.Spec.ReplicatedJobs[i]
		replicas := ptr.Deref(job.Replicas, 1)
		step := events.Step{Name: clip(job.Name), Complete: succeeded[job.Name] >= replicas}
		for _, other := range job.DependsOn {
			if other.Status == "Complete" {
				step.AfterComplete = append(step.AfterComplete, clip(other.Name))
			} else {
				step.AfterReady = append(step.AfterReady, clip(other.Name))
			}
		}
		if set.Spec.StartupPolicy.Order == "InOrder" && i > 0 {
			step.AfterReady = append(step.AfterReady, steps[i-1].Name)
		}
		if job.membership() == members {
			step.Minimum = int(min(max(0, int64(replicas))*job.minimum(), math.MaxInt32))
			if step.Minimum > 0 && (followsLeader(annotations) || followsLeader(job.Template.Annotations)) {
				step.Minimum, step.Followers = int(replicas), step.Minimum-int(replicas)
			}
			step.Template = job.template(object, i, len(step.AfterReady) > 0)
		}
		steps = append(steps, step)
	}
	return steps
}

// minimum is how many pods of each Job start together.
func (job *replicatedJob) minimum() int64 {
	pods := ptr.Deref(job.Template.Spec.Parallelism, 1)
	least := int64(min(pods, ptr.Deref(job.Template.Spec.Completions, pods)))
	if given, err := strconv.ParseInt(strings.TrimSpace(job.Template.Annotations[scheduling.VolcanoGroupMinMemberAnnotationKey]), 10, 32); err == nil {
		least = min(least, given)
	}
	return max(0, least)
}

// followsLeader reports whether JobSet's webhook refuses the other pods of a Job until the first is bound.
func followsLeader(annotations map[string]string) bool {
	_, exclusive := annotations[exclusiveTopologyKey]
	_, labelled := annotations[labelledNodesKey]
	return exclusive && !labelled
}

// template is whole only for a step that may be promised.
func (job *replicatedJob) template(jobSet metav1.Object, index int, promised bool) events.Template {
	pod := podFromTemplate(&job.Template.Spec.Template, map[string]string{
		jobSetNameLabel: jobSet.GetName(), jobSetUIDLabel: string(jobSet.GetUID()), stepLabel: job.Name,
	})
	template := promisedFrom(pod, jobSets, jobSet.GetName(), fmt.Sprintf(".spec.replicatedJobs[%d].template.spec.template", index))
	if !promised {
		return events.Template{Role: template.Role, Needs: events.Needs{Requests: template.Needs.Requests}}
	}
	return template
}

// sharedRole finds two steps that do not start together, and whose pods could not be told apart.
func sharedRole(steps []events.Step) string {
	first := map[string]*events.Step{}
	for i := range steps {
		step := &steps[i]
		if step.Minimum == 0 {
			continue
		}
		other := first[step.Template.Role]
		if other == nil {
			first[step.Template.Role] = step
		} else if len(step.AfterReady)+len(other.AfterReady) > 0 || !slices.Equal(step.AfterComplete, other.AfterComplete) {
			return fmt.Sprintf("the replicated jobs %q and %q do not start together, and have the same role", other.Name, step.Name)
		}
	}
	return ""
}
