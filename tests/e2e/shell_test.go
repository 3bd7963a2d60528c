package e2e_test

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	allocation "github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/actions"
	folded "github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/runner"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

// After a checkpoint the shell starts over, perhaps while the core's gift of the refused pod's room to
// another gang is on its way to the log. No timing hits that gap reliably, so the test drives the shell itself.
func TestRefusedBindIsNotTriedAgainWhenTheShellStartsOver(t *testing.T) {
	t.Parallel()
	c := (&cluster{Sandbox: sandboxtest.Start(t, sandbox.Options{Bare: true}), t: t}).withStage()
	clients, err := kube.NewClients(c.Config)
	c.must(err)
	c.kube = clients
	c.refuseBinds(`object.target.name == "a"`, "any-pod", "a")
	c.play(`
- nodes: [{name: a}]
- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1}]}
`)
	ctx, namespace := t.Context(), c.stage.Namespace()
	pod, err := clients.CoreV1().Pods(namespace).Get(ctx, "g-worker-0", metav1.GetOptions{})
	c.must(err)
	liveGroup, err := clients.Volcano.PodGroups(namespace).Get(ctx, "g", metav1.GetOptions{})
	c.must(err)
	group, state := watcher.Project(liveGroup), folded.New()
	state.Fold(events.Message{Events: []events.Event{group, watcher.Project(pod), &events.Placement{
		Group: group.Identity(), MinMember: 1, Members: []events.Assignment{{Pod: pod.UID, Node: "a"}},
	}}})

	reports, queue := make(chan events.Event, 2), actions.NewQueue(nil)
	go queue.Run(ctx)
	shell, err := allocation.Service(watcher.ProjectPromised, watcher.Project).NewShell(ctx, runner.Term{
		Kube: clients, State: state, Actions: queue,
		Report: func(_ context.Context, all ...events.Event) error { reports <- all[0]; return nil },
	})
	c.must(err)
	shell.Sync(state.Everything())
	c.await("the refusal is reported", func() bool { return len(reports) == 1 })

	c.play(`- delete: validatingadmissionpolicybindings.admissionregistration.k8s.io/refuse`)
	c.await("binds are allowed again", func() bool { return !c.refuses("any-pod", "a") })
	shell.Sync(state.Everything())
	c.await("the refusal is reported again", func() bool { return len(reports) == 2 })
	c.play(`- expect: [{pods: gang=g, exist: 1, bound: 0}]`)
}
