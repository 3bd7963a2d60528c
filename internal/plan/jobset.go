package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	jobSetPrefix       = "jobset.sigs.k8s.io/"
	jobSetExclusiveKey = "alpha." + jobSetPrefix + "exclusive-topology"
)

// jobSetUnread are the other fields of JobSet v0.12.
var jobSetUnread = strings.Fields(`coordinator failurePolicy groupName managedBy network retentionPolicy successPolicy ttlSecondsAfterFinished`)

// jobSet also has the fields that only the watcher reads, since a TrainJob's is written from it.
type jobSet struct {
	Jobs    []replicatedJob `json:"replicatedJobs"`
	Suspend bool            `json:"suspend"`
	Startup struct {
		Order string `json:"startupPolicyOrder"`
	} `json:"startupPolicy"`
	ClaimPolicies []struct {
		Templates []corev1.PersistentVolumeClaim `json:"templates"`
	} `json:"volumeClaimPolicies"`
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

// stepPods are those of a replicated job. JobSet's webhook lets the followers in once the others are bound.
type stepPods struct{ first, followers []*events.Pod }

func (s *submission) submitJobSet(given *unstructured.Unstructured) error {
	spec, err := specOf[jobSet](given, jobSetUnread)
	if err != nil {
		return err
	}
	s.resume(given.GetKind(), given.GetName(), spec.Suspend)
	unstructured.RemoveNestedField(given.Object, "spec", "suspend")
	set := watcher.Project(given).(*events.JobSet)
	if set.Fault != "" || len(set.Steps) == 0 {
		return errors.New(cmp.Or(set.Fault, "it has no replicatedJobs"))
	}
	pods := map[string]stepPods{}
	for i, step := range set.Steps {
		for _, awaited := range slices.Concat(step.AfterReady, step.AfterComplete) {
			if _, earlier := pods[awaited]; !earlier {
				return fmt.Errorf("its replicated job %s depends on %q, which is not one of those before it", step.Name, awaited)
			}
		}
		if _, taken := pods[step.Name]; taken {
			return fmt.Errorf("it has two replicated jobs named %q", step.Name)
		}
		if pods[step.Name], err = s.podsOfStep(given, spec, &spec.Jobs[i], step); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(set.Steps, func(step events.Step) bool { return len(pods[step.Name].first) > 0 }) {
		return fmt.Errorf("it has no pod with schedulerName: %s, so Muster would not place it", events.SchedulerName)
	}
	s.Apply(set)
	steps := s.stepsOf(set, pods, given.GetAnnotations())
	s.follow(types.NamespacedName{Namespace: set.Namespace, Name: set.Group}, steps[1:]...)
	return steps[0]()
}

func (s *submission) podsOfStep(set *unstructured.Unstructured, spec *jobSet, job *replicatedJob, step events.Step) (pods stepPods, err error) {
	template, replicas := job.Template.Spec.Template.DeepCopy(), ptr.Deref(job.Replicas, 1)
	each := ptr.Deref(job.Template.Spec.Parallelism, 1)
	each = min(each, ptr.Deref(job.Template.Spec.Completions, each))
	if err := s.checkCount(step.Name, int64(replicas)*int64(each)); err != nil || each <= 0 {
		return pods, err
	}
	if !watcher.Adopt(&corev1.Pod{Spec: template.Spec}, s.Settings.SchedulerNames) {
		s.notef("The replicated job %s of JobSet %s is left out: it does not name Muster as its scheduler.", step.Name, set.GetName())
		return pods, nil
	}
	template.Spec.RestartPolicy = cmp.Or(template.Spec.RestartPolicy, corev1.RestartPolicyOnFailure)
	s.submitSharedClaims(set, spec, &template.Spec)
	topologyKey := cmp.Or(job.Template.Annotations[jobSetExclusiveKey], set.GetAnnotations()[jobSetExclusiveKey])
	for replica := range int(replicas) {
		child := s.NewObject(set.GetNamespace(), fmt.Sprint(set.GetName(), "-", step.Name, "-", replica))
		for index := range int(each) {
			pod := member(template, metav1.ObjectMeta{
				Namespace: child.Namespace, Name: fmt.Sprint(child.Name, "-", index),
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: child.Name, UID: child.UID, Controller: new(true)}},
				Labels: map[string]string{
					jobSetPrefix + "jobset-name": set.GetName(), jobSetPrefix + "jobset-uid": string(set.GetUID()), jobSetPrefix + "replicatedjob-name": step.Name,
					jobSetPrefix + "job-index": strconv.Itoa(replica), jobSetPrefix + "job-key": child.Name, batchv1.JobCompletionIndexAnnotation: strconv.Itoa(index),
				},
			}, "")
			if topologyKey != "" {
				keepDomain(pod, topologyKey, jobSetPrefix+"job-key")
			}
			fact, err := s.podFact(pod)
			if err != nil {
				return pods, err
			}
			if step.Followers > 0 && index > 0 {
				pods.followers = append(pods.followers, fact)
			} else {
				pods.first = append(pods.first, fact)
			}
		}
	}
	return pods, nil
}

// submitSharedClaims gives a pod those of the JobSet's claims that it mounts.
func (s *submission) submitSharedClaims(set metav1.Object, spec *jobSet, pod *corev1.PodSpec) {
	var mounted cluster.Set[string]
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, mount := range container.VolumeMounts {
			mounted.Add(mount.Name)
		}
	}
	for _, policy := range spec.ClaimPolicies {
		for _, claim := range policy.Templates {
			if mounted.Has(claim.Name) {
				s.submitClaimFor(pod, claim, set)
			}
		}
	}
}

// stepsOf plays the JobSet to its last step. When no more can begin, those that the next one waits for complete.
func (s *submission) stepsOf(set *events.JobSet, pods map[string]stepPods, annotations map[string]string) (steps []func() error) {
	var begun, complete cluster.Set[string]
	lacks := func(names []string, have cluster.Set[string]) bool {
		return slices.ContainsFunc(names, func(name string) bool { return !have.Has(name) })
	}
	for left := slices.Clone(set.Steps); len(left) > 0; {
		isDue := func(next events.Step) bool {
			return !lacks(next.AfterReady, begun) && !lacks(next.AfterComplete, complete)
		}
		var ending []string
		if !slices.ContainsFunc(left, isDue) {
			ending = left[0].AfterComplete
			complete.Add(ending...)
		}
		var wave stepPods
		due := cluster.Where(slices.Values(left), isDue)
		left = slices.DeleteFunc(left, isDue)
		for _, next := range due {
			begun.Add(next.Name)
			wave.first, wave.followers = append(wave.first, pods[next.Name].first...), append(wave.followers, pods[next.Name].followers...)
		}
		steps = append(steps, func() error {
			s.complete(set.UID, ending, pods)
			return s.enter(annotations, wave.first...)
		})
		if len(wave.followers) > 0 {
			steps = append(steps, func() error { return s.enter(annotations, wave.followers...) })
		}
	}
	return steps
}

// complete lets the pods of some steps succeed where they are.
func (s *submission) complete(uid types.UID, names []string, pods map[string]stepPods) {
	set := *s.Fact(uid).(*events.JobSet)
	set.Steps = slices.Clone(set.Steps)
	facts := []events.Event{&set}
	for i := range set.Steps {
		if step := &set.Steps[i]; !step.Complete && slices.Contains(names, step.Name) {
			step.Complete = true
			for _, fact := range slices.Concat(pods[step.Name].first, pods[step.Name].followers) {
				if pod := s.Pods[fact.UID]; pod != nil {
					done := *pod.Pod
					done.Node, done.Phase, done.Since = pod.Location(), corev1.PodSucceeded, s.Now
					facts = append(facts, &done)
				}
			}
		}
	}
	s.Apply(facts...)
}
