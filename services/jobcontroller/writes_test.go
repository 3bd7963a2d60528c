package jobcontroller

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

// write stands in for the shell: it makes one write that the run calls for, and reports whether there was any.
func (w *world) write() bool {
	job := w.entry()
	if job.Job == nil || !isCurrent(job) || w.writesLeft == 0 {
		return false
	}
	pods := newRoster(job, job.Run)
	wrote := (isRecorded(job) && (w.deleteOne(job, pods) || w.createOne(job, pods))) || w.writeStatus(job, pods) || w.giveUpOne() || w.callRoll()
	if wrote {
		w.writesLeft--
	}
	return wrote
}

func (w *world) deleteOne(job *cluster.Job, pods *roster) bool {
	launcher := job.LauncherJob
	switch {
	case len(pods.surplus) > 0:
		name := slices.MinFunc(pods.surplus, func(a, b *events.Pod) int { return cmp.Compare(a.Name, b.Name) }).Name
		w.deletePod(name)
	case launcher != nil && launcher.UID == job.Run.DoomedLauncher:
		w.gone = append(w.gone, launcher.Name)
		w.remove(launcher.Name)
	case len(job.Run.Obeyed) > 0:
		w.remove(job.Run.Obeyed[0].Name)
	case job.Gang != nil && !job.Run.Active():
		w.remove(job.Gang.Key.Name)
	default:
		return false
	}
	return true
}

func (w *world) createOne(job *cluster.Job, pods *roster) bool {
	launcher := job.LauncherJob
	vacant := toStaff(job, pods, terms{})
	var object metav1.Object
	switch {
	case job.Run.Active() && job.Gang == nil:
		w.create(w.blueprint().Group)
		return true
	case len(vacant) > 0:
		pod := w.blueprint().Pod(vacant[0])
		pod.Status.Phase = corev1.PodPending
		object = pod
	case job.Run.Active() && launcher == nil && startLauncher(job, nil, terms{}) != nil:
		object = w.blueprint().Launcher
	default:
		return false
	}
	w.made = append(w.made, object.GetName())
	w.create(object)
	return true
}

func (w *world) blueprint() *blueprint.Blueprint {
	job := w.entry()
	decoded, err := jobkind.Named(job.Kind).Decode(w.job)
	w.must(err)
	return blueprint.New(decoded, job.Job, blueprint.Progress{Version: job.Run.Version, Retries: job.Run.Retries})
}

// startLauncherPod does the part of Kubernetes' job controller.
func (w *world) startLauncherPod(name string) {
	launcher := w.objects["j-launcher"].(*batchv1.Job)
	launcher.Spec.Suspend = new(false)
	w.report(launcher)
	pod := &corev1.Pod{ObjectMeta: *launcher.Spec.Template.ObjectMeta.DeepCopy(), Spec: launcher.Spec.Template.Spec}
	pod.Namespace, pod.Name, pod.Status.Phase = launcher.Namespace, name, corev1.PodRunning
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(launcher, batchv1.SchemeGroupVersion.WithKind("Job"))}
	w.create(pod)
}

func (w *world) writeStatus(job *cluster.Job, pods *roster) bool {
	var old, status json.RawMessage
	if job.Kind == events.KindVolcano {
		old, status = events.JSON(job.VolcanoStatus), events.JSON(volcanoStatus(job, pods, nil))
	} else {
		old, status = events.JSON(job.KubeflowStatus), events.JSON(kubeflowStatus(w.state, job, pods))
	}
	if bytes.Equal(old, status) {
		return false
	}
	var fields map[string]any
	w.must(utiljson.Unmarshal(status, &fields))
	w.job.Object["status"] = fields
	w.reportJob()
	return true
}
