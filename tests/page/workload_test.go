package page_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

// job is a training job on a simulated cluster, whose operator and kubelets are played by advance.
type job struct {
	kind, name, queue string
	workers, gpus     int
	// startUp is from its binds until its workers are Ready, and runTime from then until it is deleted.
	startUp, runTime time.Duration

	group, launcher metav1.Object
	others, pods    []metav1.Object
	bound           time.Time
	ready           bool
}

func (j *job) submit(s *sim.Sim) {
	meta := metav1.ObjectMeta{Namespace: j.queue, Name: j.name, Generation: 1}
	needs := []string{fmt.Sprint("gpu=", j.gpus), fmt.Sprint("cpu=", 4*j.gpus)}
	if j.kind == "MPIJob" {
		mpiJob := sim.GatedMPIJob(j.name, j.workers, sim.Pod("", "", "", needs...), sim.Pod("", "", "", "cpu=1"))
		mpiJob.Namespace = j.queue
		s.Apply(mpiJob)
		meta.UID, j.others = mpiJob.UID, append(j.others, mpiJob)
	}
	own := func(object metav1.Object) metav1.Object {
		object.SetNamespace(j.queue)
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(&meta, mpi.SchemeGroupVersion.WithKind(j.kind))})
		return object
	}
	group := sim.PodGroup(j.name, j.workers)
	group.Spec.Queue, group.Spec.MinResources = j.queue, new(sim.Resources(fmt.Sprint("gpu=", j.workers*j.gpus)))
	j.group = own(group)
	for i := range j.workers {
		j.pods = append(j.pods, own(sim.Pod(fmt.Sprint(j.name, "-worker-", i), j.name, "worker", needs...)))
	}
	if j.kind == "MPIJob" {
		group.Spec.MinMember++
		j.launcher = own(&batchv1.Job{
			ObjectMeta: metav1.ObjectMeta{Name: j.name + "-launcher", Annotations: map[string]string{events.SyncedAnnotation: "1"}},
			Spec:       batchv1.JobSpec{Suspend: new(true)},
		})
		j.others = append(j.others, j.launcher)
	}
	s.Apply(j.objects()...)
}

// advance reports whether the job is over.
func (j *job) advance(s *sim.Sim, now time.Time) bool {
	switch {
	case j.bound.IsZero():
		if s.State.Pods[j.pods[0].GetUID()].Node != "" {
			j.bound = now
		}
	case now.Sub(j.bound) >= j.startUp+j.runTime:
		j.end(s)
		return true
	case now.Sub(j.bound) >= j.startUp && !j.ready:
		j.ready = true
		j.start(s)
	}
	return false
}

func (j *job) objects() []metav1.Object {
	return slices.Concat([]metav1.Object{j.group}, j.pods, j.others)
}

func (j *job) end(s *sim.Sim) { s.Delete(j.objects()...) }

// start makes the workers Ready, and releases the launcher.
func (j *job) start(s *sim.Sim) {
	var edited []metav1.Object
	for _, like := range j.pods {
		pod := sim.Get(s, like.(*corev1.Pod)).DeepCopy()
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		edited = append(edited, pod)
	}
	s.Apply(edited...)
	if j.launcher != nil {
		s.Advance(5 * time.Millisecond)
		launcher := j.launcher.(*batchv1.Job).DeepCopy()
		launcher.Spec.Suspend = new(false)
		pod := sim.Pod(launcher.Name, j.name, events.LauncherRole, "cpu=1")
		pod.Namespace, pod.Labels[mpi.JobRoleLabel] = j.queue, events.LauncherRole
		j.others = append(j.others, pod)
		s.Apply(launcher, pod)
	}
}

// newCluster has nodes of 8 GPUs, and the queues of teams.
func newCluster(nodes int) *sim.Sim {
	s := sim.New(events.DefaultSettings())
	var objects []metav1.Object
	for i := range nodes {
		objects = append(objects, sim.Node(fmt.Sprintf("gpu-%02d", i+1), "gpu=8"))
	}
	for _, team := range teams {
		queue := sim.Queue(team.queue)
		if queue.Spec.Weight = team.weight; team.limit > 0 {
			queue.Spec.Capability = sim.Resources(fmt.Sprint("gpu=", team.limit*nodes))
		}
		objects = append(objects, queue)
	}
	s.Apply(objects...)
	return s
}

// teams each have a queue, whose limit is in GPUs for each node of the cluster.
var teams = []struct {
	queue         string
	weight        int32
	limit         int
	models        []string
	workers, gpus int
}{
	{"language", 4, 0, []string{"pretrain", "finetune", "reward", "distill"}, 6, 8},
	{"vision", 2, 0, []string{"detector", "segment", "diffusion"}, 4, 4},
	{"speech", 2, 2, []string{"transcribe", "vocoder"}, 3, 4},
	{"ranking", 1, 1, []string{"embed", "two-tower"}, 4, 2},
}

func randomJob(random *rand.Rand, serial int) *job {
	team := teams[random.IntN(len(teams))]
	return &job{
		kind: []string{"MPIJob", "PyTorchJob"}[random.IntN(2)], name: fmt.Sprint(team.models[random.IntN(len(team.models))], "-", serial), queue: team.queue,
		workers: 2 + random.IntN(team.workers), gpus: team.gpus,
		startUp: time.Duration(60+random.IntN(180)) * time.Second, runTime: time.Duration(8+random.IntN(30)) * time.Minute,
	}
}

// busyHour submits so many jobs at even intervals, and lets them run.
func busyHour(nodes, jobs int) *sim.Sim {
	const steps = 240
	s, random := newCluster(nodes), rand.New(rand.NewPCG(1, 0))
	var active []*job
	began := s.State.Now
	for step, serial := 0, 0; step < steps; step++ {
		for ; serial*steps < jobs*(step+1); serial++ {
			active = append(active, randomJob(random, serial+1))
			active[len(active)-1].submit(s)
		}
		s.Advance(time.Hour / steps)
		active = slices.DeleteFunc(active, func(j *job) bool { return j.advance(s, began.Add(time.Duration(step+1)*time.Hour/steps)) })
	}
	return s
}
