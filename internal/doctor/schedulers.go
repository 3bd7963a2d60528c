package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/options"
)

func (e *exam) checkSchedulers(ctx context.Context) error {
	status, err := e.interlock()
	if err != nil {
		return err
	}
	if status.Volcano != "" {
		e.add(Note, "Volcano", "It runs (%s). Muster writes nothing until it has stopped.", status.Volcano)
	} else {
		e.add(OK, "Volcano", "No Deployment, labelled pod or Lease shows its scheduler or controller running.")
	}
	if status.Pause != "" {
		e.add(Warning, "Muster", `%s Nothing starts until "muster resume".`, status.Pause)
	}
	given, err := e.namesGivenToMuster(ctx)
	e.schedulerNames = given
	for _, deployment := range e.deployments {
		if c := containerOf(deployment, "vc-scheduler"); c != nil {
			var names options.SchedulerNames
			err = errors.Join(err, names.Set(strings.Join(flagValues(c, "scheduler-name"), ",")))
			for _, name := range names {
				if !slices.Contains(given, name) {
					e.add(Problem, "Deployment "+nameOf(deployment), "It answers to the scheduler name %q, and Muster does not. Add that to schedulerNames.", name)
				}
			}
			err = errors.Join(err, e.schedulerNames.Set(names.String()))
		}
	}
	if slices.Contains(given, corev1.DefaultSchedulerName) {
		e.add(Warning, "Muster", "It answers to the scheduler name %q. If kube-scheduler does too, it will bind the pods of gangs one by one.", corev1.DefaultSchedulerName)
	}
	return err
}

// namesGivenToMuster returns the further scheduler names of a watcher that is installed, or that runs anywhere else.
func (e *exam) namesGivenToMuster(ctx context.Context) (names options.SchedulerNames, err error) {
	for _, deployment := range e.deployments {
		if c := containerOf(deployment, "muster", "watcher", "shadow"); c != nil {
			if err := names.Set(strings.Join(flagValues(c, "scheduler-name"), ",")); err != nil {
				return nil, fmt.Errorf("--scheduler-name of the Deployment %s: %w", nameOf(deployment), err)
			}
		}
	}
	leases, err := election.FindLeases(ctx, e.kube, events.Watcher)
	if err != nil || !slices.ContainsFunc(leases, isHeld) {
		return names, err
	}
	if moment, unread := e.muster.Now(); unread == nil { // checkHealth says if it cannot be read
		err = names.Set(strings.Join(moment.Settings(events.Watcher).SchedulerNames, ","))
	}
	return names, err
}

// isUnguardedVolcano reports a pod of Volcano that the interlock does not see.
func isUnguardedVolcano(pod *corev1.Pod) bool {
	owner := ptr.Deref(metav1.GetControllerOf(pod), metav1.OwnerReference{})
	return !kube.IsFinished(pod) && interlock.IsVolcano(pod.Labels, &pod.Spec) && !interlock.HasVolcanoLabel(pod.Labels) && owner.Kind != "ReplicaSet"
}

// checkConf translates the configuration that a running scheduler of Volcano has mounted.
func (e *exam) checkConf(ctx context.Context) error {
	for _, deployment := range e.deployments {
		if containerOf(deployment, "vc-scheduler") == nil {
			continue
		}
		for _, volume := range deployment.Spec.Template.Spec.Volumes {
			if volume.ConfigMap == nil {
				continue
			}
			config, err := e.kube.CoreV1().ConfigMaps(deployment.Namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			for key, text := range config.Data {
				if !isConfKey(key) {
					continue
				}
				conf, err := ReadConf(strings.NewReader(text))
				if err != nil {
					return fmt.Errorf("ConfigMap %s: %w", nameOf(config), err)
				}
				translation := conf.Translate()
				translation.SchedulerNames = e.schedulerNames
				e.findings, e.values = translation.Findings, translation.Values()
				return nil
			}
		}
	}
	return nil
}
