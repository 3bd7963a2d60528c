package gangcheck

import (
	"context"
	"fmt"
	"sync"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// mpiJob takes a name and a number of workers.
const mpiJob = `
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: %s}
spec:
  launcherCreationPolicy: WaitForWorkersReady
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template: {spec: {containers: [{name: main, image: example.test/mpi, command: [mpirun, train], resources: {limits: {cpu: 1}}}]}}
    Worker:
      replicas: %d
      template: {spec: {containers: [{name: main, image: example.test/mpi, resources: {limits: {cpu: 4, nvidia.com/gpu: 1}}}]}}
`

// releases has the time at which each launcher Job was first seen free to start.
type releases struct{ sync.Map }

func (r *releases) see(object any) {
	if job := object.(*batchv1.Job); !ptr.Deref(job.Spec.Suspend, false) {
		r.LoadOrStore(job.Name, time.Now())
	}
}

func (r *releases) await(ctx context.Context, job string) (time.Time, error) {
	var at any
	err := wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (released bool, _ error) {
		at, released = r.Load(job + "-launcher")
		return released, nil
	})
	if err != nil {
		return time.Time{}, fmt.Errorf("the launcher of %s was not released: %w", job, err)
	}
	return at.(time.Time), nil
}

func (t *trial) launchJobs(ctx context.Context) error {
	var released releases
	factory := informers.NewSharedInformerFactoryWithOptions(t.kube, 0, informers.WithNamespace(t.namespace))
	_, err := factory.Batch().V1().Jobs().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: released.see, UpdateFunc: func(_, job any) { released.see(job) },
	})
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	if err := t.launch(ctx); err != nil {
		return err
	}
	if err := t.submitMPIJob(ctx, "warmup"); err != nil {
		return err
	}
	if _, err := released.await(ctx, "warmup"); err != nil {
		return err
	}
	t.settle(ctx)

	done := t.meter(ctx, new(t.Gangs*(t.Size+1)))
	started := time.Now()
	if err := parallel(t.Gangs, func(i int) error { return t.submitMPIJob(ctx, fmt.Sprint("g", i)) }); err != nil {
		return err
	}
	for i := range t.Gangs {
		at, err := released.await(ctx, fmt.Sprint("g", i))
		if err != nil {
			return err
		}
		t.result.LastRelease = max(t.result.LastRelease, round(at.Sub(started).Seconds()))
	}
	t.settle(ctx) // writes put off until after the last release count too
	done()
	return nil
}

func (t *trial) submitMPIJob(ctx context.Context, name string) error {
	var job map[string]any
	if err := yaml.Unmarshal(fmt.Appendf(nil, mpiJob, name, t.Size), &job); err != nil {
		return err
	}
	return t.create(ctx, job)
}

// startWorker is the kubelet of this load: a worker is Ready as soon as it is bound.
func (t *trial) startWorker(ctx context.Context, pod corev1.Pod) {
	if pod.Labels[mpi.JobRoleLabel] != "worker" {
		return
	}
	pod.ResourceVersion = "" // no other writer's status is at stake
	if err := t.setStatus(ctx, pod, corev1.PodRunning, true); err != nil {
		t.abort(fmt.Errorf("starting pod %s: %w", pod.Name, err))
	}
}
