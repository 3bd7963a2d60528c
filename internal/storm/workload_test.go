package storm

import (
	"fmt"
	"slices"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

// unbindable labels a pod whose binds are refused for as long as the storm lasts.
const unbindable = "unbindable"

// kind is what a workload is.
type kind int

const (
	plainGang   kind = iota
	gatedMPIJob      // under its stock operator
	volcanoJob
	lastingService // replicas that always restart
	driverFirst    // a driver that makes its workers once it runs
	kinds
)

// workload is a user's wish for pods. Each fits an empty cluster.
type workload struct {
	kind                   kind
	name, queue            string
	workers, minimum, gpus int
	priority               int32
	// protected is set if its pods are made with the mark against eviction.
	protected bool
	trick     trick
	// tricked is set once its tenant has tried anything.
	tricked bool
	// floor is the least minimum that it may have been placed with, if that has been raised.
	floor int
	// begun is set once one of its binds has passed the check of its PodGroup.
	begun bool
	// staffed is set once all of its pods have been bound at the same time.
	staffed bool
	// owner is set for a job.
	owner *metav1.OwnerReference
	// unsupported is set if its pods use a field that Muster does not implement.
	unsupported bool
	// disturbed is set once it has lost a bound pod, or the log while it had one. Muster then cannot tell it from a gang that
	// has trained for days, so it may stay below its minimum until there is room.
	disturbed bool
	// trained are the pods that no rollback may take.
	trained    cluster.Set[types.UID]
	wholeSince time.Time
	// evictedFor are the evictions that were made for it, and for which no gang has started yet.
	evictedFor []eviction
	// ready are the workers that have ever been Ready.
	ready cluster.Set[string]
}

func (w *world) addWorkload() {
	w.serial++
	j := &workload{name: fmt.Sprint("job", w.serial), queue: pick(w, []string{"default", "team"}), gpus: 1 + w.random.IntN(2), priority: w.random.Int32N(2)}
	j.workers = 1 + w.random.IntN(3)
	j.minimum = j.workers
	if w.hasTenants {
		w.assignTenant(j)
	}
	own := func(object metav1.Object, kind schema.GroupVersionKind) {
		object.SetNamespace(sim.Namespace)
		object.SetName(j.name)
		object.SetGeneration(1)
		w.put(object)
		j.owner = metav1.NewControllerRef(object, kind)
	}
	template := corev1.PodTemplateSpec{Spec: j.pod("", "").Spec}
	switch j.kind = kind(w.random.IntN(int(kinds))); j.kind {
	case lastingService, driverFirst:
		j.minimum = 1
	case plainGang:
		j.minimum, j.unsupported = 1+w.random.IntN(j.workers), w.random.IntN(10) == 0
	case gatedMPIJob:
		j.minimum++
		own(sim.GatedMPIJob(j.name, j.workers, j.pod("", ""), j.pod("", "")), mpi.SchemeGroupVersionKind)
	default:
		kind := batch.SchemeGroupVersion.WithKind("Job")
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&batch.Job{Spec: batch.JobSpec{
			Queue: j.queue, Tasks: []batch.TaskSpec{{Name: "worker", Replicas: int32(j.workers), Template: template}},
		}})
		if err != nil {
			w.t.Fatal(err)
		}
		job := &unstructured.Unstructured{Object: fields}
		job.SetGroupVersionKind(kind)
		own(job, kind)
	}
	j.floor = j.minimum
	w.workloads = append(w.workloads, j)
}

func (j *workload) pod(name, role string) *corev1.Pod {
	pod := sim.Pod(name, j.name, role, fmt.Sprint("gpu=", j.gpus))
	pod.Spec.Priority, pod.Labels[mpi.JobRoleLabel] = &j.priority, role
	if j.kind == lastingService {
		pod.Spec.RestartPolicy = corev1.RestartPolicyAlways
	}
	if j.protected {
		protect(pod)
	}
	if j.unsupported {
		pod.Spec.Volumes = []corev1.Volume{{Name: "disk", VolumeSource: corev1.VolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{}}}}
	}
	if j.owner != nil && role != events.LauncherRole {
		pod.OwnerReferences = []metav1.OwnerReference{*j.owner}
	}
	return pod
}

// whole counts the pods of its minimum, and those that it announces.
func (j *workload) whole() int {
	if j.kind == driverFirst {
		return j.minimum + j.workers
	}
	return j.minimum
}

func (j *workload) minResources() *corev1.ResourceList {
	return new(sim.Resources(fmt.Sprint("gpu=", j.whole()*j.gpus)))
}

func (w *world) ensureGroup(j *workload) bool {
	if j.trick == groupDeleted || get[*scheduling.PodGroup](w.api, j.name) != nil {
		return false
	}
	group := sim.PodGroup(j.name, j.minimum)
	group.Spec.Queue, group.Spec.MinResources = j.namedQueue(), j.minResources()
	if j.owner != nil {
		group.OwnerReferences = []metav1.OwnerReference{*j.owner}
	}
	w.put(group)
	return true
}

func (w *world) ensurePod(j *workload, name, role string, owners ...metav1.OwnerReference) bool {
	if get[*corev1.Pod](w.api, name) != nil {
		return false
	}
	pod := j.pod(name, role)
	pod.OwnerReferences = append(pod.OwnerReferences, owners...)
	if w.chance(60) {
		pod.Labels[unbindable] = "true"
	}
	w.put(pod)
	return true
}

// runControllers makes one write of the kubelets, or of a controller that is not Muster's.
func (w *world) runControllers() bool {
	for _, i := range w.random.Perm(len(w.workloads) + 1) {
		if (i == len(w.workloads) && w.runKubelets()) || (i < len(w.workloads) && w.reconcile(w.workloads[i])) {
			return true
		}
	}
	return false
}

func (w *world) runKubelets() bool {
	for _, i := range w.random.Perm(len(w.pods)) {
		switch pod := w.pods[i]; {
		case w.ailPod(pod):
		case w.ailing[pod.Spec.NodeName] == silent && pod.Status.Phase != corev1.PodFailed: // the API server removes one that has ended by itself
			continue
		case pod.DeletionTimestamp != nil:
			w.remove(pod)
		case pod.Spec.NodeName != "" && !kube.IsReady(pod):
			pod = pod.DeepCopy()
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			if w.put(pod); pod.Labels["role"] == "worker" {
				w.workloadOf(pod).ready.Add(pod.Name)
			}
		default:
			continue
		}
		return true
	}
	return false
}

func (w *world) reconcile(j *workload) bool {
	if j.kind == volcanoJob {
		return false
	}
	if w.ensureGroup(j) {
		return true
	}
	if j.kind == driverFirst {
		return w.runDriver(j)
	}
	if w.ensureWorkers(j) {
		return true
	}
	switch launcher := get[*batchv1.Job](w.api, j.name+"-launcher"); {
	case j.kind != gatedMPIJob:
		return false
	case launcher != nil:
		return !*launcher.Spec.Suspend && w.ensurePod(j, j.name+"-launcher", events.LauncherRole)
	}
	w.put(&batchv1.Job{Spec: batchv1.JobSpec{Suspend: new(true)}, ObjectMeta: metav1.ObjectMeta{
		Namespace: sim.Namespace, Name: j.name + "-launcher", OwnerReferences: []metav1.OwnerReference{*j.owner}, Annotations: map[string]string{events.SyncedAnnotation: "1"},
	}})
	return true
}

func (w *world) ensureWorkers(j *workload, owners ...metav1.OwnerReference) bool {
	for i := range j.workers {
		if w.ensurePod(j, fmt.Sprint(j.name, "-worker-", i), "worker", owners...) {
			return true
		}
	}
	return false
}

// workloadNamed returns nil for one that has ended.
func (w *world) workloadNamed(name string) *workload {
	if at := slices.IndexFunc(w.workloads, func(j *workload) bool { return j.name == name }); at >= 0 {
		return w.workloads[at]
	}
	return nil
}

func (w *world) gangOf(j *workload) *cluster.Gang {
	return w.latest.Gangs[types.NamespacedName{Namespace: sim.Namespace, Name: j.name}]
}

func (w *world) workloadOf(pod *corev1.Pod) *workload { return w.workloadNamed(pod.Labels["gang"]) }

func (w *world) failPod() {
	if len(w.pods) > 0 {
		pod := pick(w, w.pods)
		w.workloadOf(pod).evictedFor = nil
		if pod.Spec.NodeName != "" || pod.Labels["role"] == events.LauncherRole { // a launcher's workers run already
			w.workloadOf(pod).disturbed = true
		}
		w.terminate(pod)
	}
}

// endOne deletes a workload that runs, or can never run, with all its objects. It reports whether there was one.
func (w *world) endOne() bool {
	at := slices.IndexFunc(w.workloads, func(j *workload) bool { return j.unsupported || w.canEnd(j) })
	if at < 0 {
		return false
	}
	j := w.workloads[at]
	w.workloads = slices.Delete(w.workloads, at, at+1)
	for _, object := range w.objectsOf(j) {
		w.remove(object)
	}
	return true
}

func (w *world) objectsOf(j *workload) (objects []metav1.Object) {
	for _, pod := range w.pods {
		if pod.Labels["gang"] == j.name {
			objects = append(objects, pod)
		}
	}
	for _, key := range []string{
		kindOf(&scheduling.PodGroup{}) + j.name, kindOf(&mpi.MPIJob{}) + j.name, kindOf(&unstructured.Unstructured{}) + j.name, kindOf(&batchv1.Job{}) + j.name + "-launcher",
	} {
		if object := w.objects[key]; object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}
