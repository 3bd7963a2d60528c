package doctor

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/kube"
)

func (e *exam) checkSchedulers(context.Context) error {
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
	for _, deployment := range e.deployments {
		if c := containerOf(deployment, "vc-scheduler"); c != nil {
			for _, name := range flagValues(c, "scheduler-name") {
				if name != events.SchedulerName {
					e.add(Problem, "Deployment "+nameOf(deployment), `It answers to the scheduler name %q. Muster places only the pods that name "volcano".`, name)
				}
			}
		}
	}
	return nil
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
				e.findings, e.values = translation.Findings, translation.Values()
				return nil
			}
		}
	}
	return nil
}
