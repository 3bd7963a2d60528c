package jobcontroller

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

func TestLauncherIsGivenBackOnlyIfItsLivePodHasNoNode(t *testing.T) {
	for name, test := range map[string]struct {
		owner, node string
		phase       corev1.PodPhase
		stays       bool
	}{
		"unbound":        {"launcher", "", corev1.PodPending, false},
		"bound":          {"launcher", "a", corev1.PodPending, true},
		"succeeded":      {"launcher", "a", corev1.PodSucceeded, true},
		"an earlier try": {"launcher", "a", corev1.PodFailed, false},
		"another Job's":  {"other", "a", corev1.PodRunning, false},
	} {
		t.Run(name, func(t *testing.T) {
			launcher := events.Object{UID: "launcher", Namespace: "lab", Name: "j-launcher"}
			api := fake.NewClientset(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{UID: launcher.UID, Namespace: "lab", Name: launcher.Name}}, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: "pod", Labels: map[string]string{batchv1.ControllerUidLabel: test.owner}},
				Spec:       corev1.PodSpec{NodeName: test.node}, Status: corev1.PodStatus{Phase: test.phase},
			})
			job := &cluster.Job{Run: &events.Run{History: []events.Milestone{{Phase: "Pending"}}, DoomedLauncher: launcher.UID, LauncherGivenBack: true}}
			if err := stopLauncher(job, &events.Launcher{Object: launcher})[0].do(&site{kube: &kube.Clients{Interface: api}}, t.Context()); err != nil {
				t.Fatal(err)
			}
			if _, err := api.BatchV1().Jobs("lab").Get(t.Context(), launcher.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) == test.stays {
				t.Errorf("the launcher stays: %t, want %t", !test.stays, test.stays)
			}
		})
	}
}
