package simtest

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/jobcontroller"
)

// GPUs is what GPUQuota limits.
const GPUs corev1.ResourceName = "requests.nvidia.com/gpu"

// WithJobs returns a simulation that has job-controller's core too. Nothing makes its jobs' pods.
func WithJobs() *sim.Sim {
	cores := sim.Cores()
	cores[events.Jobs] = jobcontroller.NewCore
	return sim.NewWith(sim.Settings(), cores)
}

// GPUQuota is the ResourceQuota "gpus".
func GPUQuota(hard, used int64) *corev1.ResourceQuota {
	limits := events.Resources{{Name: GPUs, Value: hard}}.List()
	return &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: "gpus"}, Spec: corev1.ResourceQuotaSpec{Hard: limits},
		Status: corev1.ResourceQuotaStatus{Hard: limits, Used: events.Resources{{Name: GPUs, Value: used}}.List()},
	}
}

// SubmitJob applies a Volcano Job whose pods take a GPU each, with the PodGroup and the Quote that job-controller's shell would make.
func SubmitJob(tb testing.TB, s *sim.Sim, name, queue string, pods int32) *unstructured.Unstructured {
	tb.Helper()
	template := corev1.PodTemplateSpec{Spec: sim.Pod("", "", "", "gpu=1").Spec}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&batch.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: name, Generation: 1},
		Spec:       batch.JobSpec{Queue: queue, Tasks: []batch.TaskSpec{{Name: "w", Replicas: pods, Template: template}}},
	})
	if err != nil {
		tb.Fatal(err)
	}
	job, kind := &unstructured.Unstructured{Object: fields}, batch.SchemeGroupVersion.WithKind("Job")
	job.SetGroupVersionKind(kind)
	s.Apply(job)
	fact := s.State.Jobs[job.GetUID()].Job
	s.Report(&events.Quote{Job: fact.Object, Generation: 1, Costs: map[string]events.TaskCosts{"gpus": {"w": {{Name: GPUs, Value: 1}}}}})
	group := sim.PodGroup(name, int(pods))
	group.Spec.Queue, group.Spec.MinResources = queue, new(events.Resources(nil).Plus(fact.Tasks[0].Template.Needs.Requests, int(pods)).List())
	group.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, kind)}
	s.Apply(group)
	return job
}
