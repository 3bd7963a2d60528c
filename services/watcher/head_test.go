package watcher

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

func TestLeaderIsHeadOnlyOfItsOwnGroup(t *testing.T) {
	for group, want := range map[string]bool{"chat-0": true, "": false} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{SchedulerName: events.SchedulerName}, ObjectMeta: metav1.ObjectMeta{
			UID: "leader", Labels: map[string]string{"leaderworkerset.sigs.k8s.io/worker-index": "0"},
			Annotations: map[string]string{scheduling.KubeGroupNameAnnotationKey: group},
		}}
		if got := Project(pod).(*events.Pod).Head; got != want {
			t.Errorf("with the group %q, Head is %v", group, got)
		}
	}
}
