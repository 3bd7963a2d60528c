package jobcontroller

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/runner"
)

// stranding is the real shell, on fake clients and a fake clock. A pod of the PyTorchJob j is terminating on the first of two nodes.
type stranding struct {
	*testing.T
	shell *shell
}

func strand(t *testing.T, run kinds, jobFact, jobObject bool) stranding {
	t.Helper()
	job := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: jobUID, Namespace: "lab", Name: "j"}}
	job.SetGroupVersionKind(jobkind.Named(events.KindPyTorch).Type)
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "x"}, ObjectMeta: metav1.ObjectMeta{
		UID: "pod", Namespace: "lab", Name: "j-worker-0", DeletionTimestamp: new(metav1.Now()),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(job, job.GroupVersionKind())},
	}}
	facts, jobs := []events.Event{watcher.Project(pod)}, []runtime.Object{}
	if jobFact {
		facts = append(facts, &events.Job{Object: events.Object{UID: jobUID, Namespace: "lab", Name: "j"}, Kind: events.KindPyTorch})
	}
	if jobObject {
		jobs = append(jobs, job)
	}
	scheme := metadatafake.NewTestScheme()
	if err := metav1.AddMetaToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	api := fake.NewClientset(pod, nodeThatIs("x", corev1.ConditionTrue), nodeThatIs("y", corev1.ConditionTrue))
	term := runner.Term{
		Kube: &kube.Clients{Interface: api, Metadata: metadatafake.NewSimpleMetadataClient(scheme, jobs...)}, State: cluster.New(), Actions: actions.NewQueue(nil),
	}
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)
	go term.Actions.Run(ctx)
	s := stranding{t, &shell{Term: term, kinds: run, leaving: map[*cluster.Pod]time.Time{}}}
	s.set("x", corev1.ConditionTrue)
	s.set("y", corev1.ConditionTrue)
	s.fold(facts...)
	return s
}

func nodeThatIs(name string, ready corev1.ConditionStatus) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{UID: types.UID(name), Name: name},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastTransitionTime: metav1.Now()}}},
	}
}

func (s stranding) fold(facts ...events.Event) {
	s.shell.syncStranded(s.shell.State.Fold(events.Message{Time: time.Now(), Events: facts}))
}

func (s stranding) set(name string, ready corev1.ConditionStatus) {
	node := nodeThatIs(name, ready)
	if _, err := s.shell.Kube.CoreV1().Nodes().Update(s.Context(), node, metav1.UpdateOptions{}); err != nil {
		s.Fatal(err)
	}
	s.fold(watcher.Project(node))
}

func (s stranding) wantAfter(pause time.Duration, stays bool) {
	s.Helper()
	time.Sleep(pause)
	if _, err := s.shell.Kube.CoreV1().Pods("lab").Get(s.Context(), "j-worker-0", metav1.GetOptions{}); (err == nil) != stays {
		s.Errorf("after %s the pod stays: %t, want %t", pause, !stays, stays)
	}
}

func TestWhosePodsAreGivenUp(t *testing.T) {
	ours := kinds{events.KindPyTorch}
	for name, c := range map[string]struct {
		run                       kinds
		jobFact, jobObject, stays bool
	}{
		"a job that Muster runs":              {run: ours, jobFact: true, jobObject: true},
		"one that has been deleted":           {run: ours},
		"one that names another controller":   {run: ours, jobObject: true, stays: true},
		"a kind that Muster does not run":     {jobFact: true, jobObject: true, stays: true},
		"a deleted job of a kind that is not": {stays: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := strand(t, c.run, c.jobFact, c.jobObject)
				s.set("x", corev1.ConditionUnknown)
				s.wantAfter(overdue/2, true)
				s.wantAfter(overdue, c.stays)
			})
		})
	}
}

func TestTheLastNodeOfAnOutageGetsTimeToComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := strand(t, kinds{events.KindPyTorch}, true, true)
		s.set("x", corev1.ConditionUnknown)
		s.set("y", corev1.ConditionUnknown)
		s.wantAfter(time.Hour, true)
		s.set("y", corev1.ConditionTrue)
		s.wantAfter(overdue/2, true)
		s.wantAfter(overdue, false)
	})
}
