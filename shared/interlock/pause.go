package interlock

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/reason"
)

// PauseName is the ConfigMap that pauses Muster by existing. It lives with the leases.
const PauseName = "muster-pause"

const reasonKey = "reason"

func pauseProbe(client kubernetes.Interface, namespace string) probe {
	return probeOf(client.CoreV1().ConfigMaps(namespace), named(PauseName), func(pause *corev1.ConfigMap) sign {
		text := "Muster is paused by " + describe("ConfigMap", pause)
		if why := pause.Data[reasonKey]; why != "" {
			text += fmt.Sprintf(": %q", reason.Clip(why, 200))
		}
		return sign{pause: text + "."}
	})
}

// Pause stops all writes of the Muster in a namespace. why may be empty.
func Pause(ctx context.Context, client kubernetes.Interface, namespace, why string) error {
	pause := applycore.ConfigMap(PauseName, namespace).WithData(map[string]string{reasonKey: why})
	_, err := client.CoreV1().ConfigMaps(namespace).Apply(ctx, pause, metav1.ApplyOptions{FieldManager: "muster", Force: true})
	return err
}

// Resume ends a pause, if there is one.
func Resume(ctx context.Context, client kubernetes.Interface, namespace string) error {
	return kube.IgnoreGone(client.CoreV1().ConfigMaps(namespace).Delete(ctx, PauseName, metav1.DeleteOptions{}))
}
