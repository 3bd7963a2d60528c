package jobcontroller

import (
	"context"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

func (s *site) createLauncher(ctx context.Context) error {
	launcher := s.Launcher.DeepCopy()
	s.markPassed(&launcher.Spec.Template)
	if s.run.Active() {
		s.markSynced(&launcher.ObjectMeta)
	} else {
		launcher.Spec.Suspend = new(true)
	}
	return s.create(ctx, launcher)
}

// markSynced tells launcher-gate, which alone starts a gated launcher, that its template is that of this generation.
func (s *site) markSynced(launcher *metav1.ObjectMeta) {
	if ptr.Deref(s.Launcher.Spec.Suspend, false) {
		metav1.SetMetaDataAnnotation(launcher, events.SyncedAnnotation, strconv.FormatInt(s.job.Generation, 10))
	}
}

// markPassed spares a gated launcher's pods the gate's check, since this controller never starts its Job.
func (s *site) markPassed(template *corev1.PodTemplateSpec) {
	if ptr.Deref(s.Launcher.Spec.Suspend, false) {
		metav1.SetMetaDataLabel(&template.ObjectMeta, events.PassedLabel, "true")
	} else {
		delete(template.Labels, events.PassedLabel)
	}
}

func (s *site) suspendLauncher(ctx context.Context, launcher events.Object) error {
	_, err := s.kube.BatchV1().Jobs(launcher.Namespace).Patch(ctx, launcher.Name, types.JSONPatchType,
		kube.SetField(launcher, "/spec/suspend", true), metav1.PatchOptions{})
	return kube.IgnoreGone(err)
}

// deleteLauncher keeps the name taken until the pod has gone, so that no two launchers run at once.
func (s *site) deleteLauncher(ctx context.Context, launcher events.Object) error {
	options := kube.DeleteOnly(launcher.UID)
	options.PropagationPolicy = new(metav1.DeletePropagationForeground)
	return kube.IgnoreGone(s.kube.BatchV1().Jobs(launcher.Namespace).Delete(ctx, launcher.Name, options))
}

// giveBackLauncher spares one whose pod has a node, though the facts may not say so yet.
func (s *site) giveBackLauncher(ctx context.Context, launcher events.Object) error {
	own := labels.Set{batchv1.ControllerUidLabel: string(launcher.UID)}
	pods, err := s.kube.CoreV1().Pods(launcher.Namespace).List(ctx, metav1.ListOptions{LabelSelector: own.String()})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodFailed && pod.DeletionTimestamp == nil
	}) {
		return nil
	}
	return s.deleteLauncher(ctx, launcher)
}

// resumeLauncher passes on the edits that Kueue makes to a suspended job, and starts a launcher that is not gated.
func (s *site) resumeLauncher(ctx context.Context) error {
	jobs := s.kube.BatchV1().Jobs(s.job.Namespace)
	live, err := jobs.Get(ctx, s.Launcher.Name, metav1.GetOptions{})
	if err != nil || !s.controls(live) || !ptr.Deref(live.Spec.Suspend, false) {
		return err
	}
	if live.Status.StartTime != nil { // the template of a Job that has started cannot be changed
		live.Status.StartTime = nil
		if live, err = jobs.UpdateStatus(ctx, live, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	template, want := &live.Spec.Template, &s.Launcher.Spec.Template
	template.Labels, template.Annotations = labels.Merge(template.Labels, want.Labels), labels.Merge(template.Annotations, want.Annotations)
	template.Spec.NodeSelector, template.Spec.Tolerations, template.Spec.SchedulingGates = want.Spec.NodeSelector, want.Spec.Tolerations, want.Spec.SchedulingGates
	live.Spec.Suspend = new(ptr.Deref(s.Launcher.Spec.Suspend, false))
	s.markSynced(&live.ObjectMeta)
	s.markPassed(template)
	_, err = jobs.Update(ctx, live, metav1.UpdateOptions{})
	return err
}

// syncHosts keeps the script that lists an MPIJob's running workers.
func (s *shell) syncHosts(job *cluster.Job, pods *roster, p *progress) {
	if job.LauncherJob == nil || job.LauncherJob.Finished {
		return
	}
	var running []string
	for _, pod := range job.Pods {
		if pod.Phase == corev1.PodRunning && pods.at(pod.Member.Slot) == pod {
			running = append(running, pod.Name)
		}
	}
	fact, script := job.Job, blueprint.DiscoveryScript(job.Job, running)
	digest := events.Digest(script)
	if digest == p.hosts {
		return
	}
	p.hosts = digest
	s.Actions.Want(actions.Action{Key: actions.Key{Verb: verbHosts, Object: job.UID}, Namespace: job.Namespace, Delay: detailDelay, Run: func(ctx context.Context) error {
		configMaps := s.Kube.CoreV1().ConfigMaps(fact.Namespace)
		live, err := configMaps.Get(ctx, blueprint.MPIConfigName(fact.Name), metav1.GetOptions{})
		if err == nil && isControlledBy(live, fact) && live.Data[blueprint.DiscoveryKey] != script {
			live.Data = labels.Merge(live.Data, map[string]string{blueprint.DiscoveryKey: script})
			_, err = configMaps.Update(ctx, live, metav1.UpdateOptions{})
		}
		return kube.IgnoreGone(err)
	}})
}
