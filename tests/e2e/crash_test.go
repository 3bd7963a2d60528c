package e2e_test

import (
	"context"
	"os"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

func TestAnyServiceCanBeKilled(t *testing.T) {
	t.Parallel()
	shared := startSandbox(t, sandbox.Options{})
	for _, s := range services {
		t.Run(s.command, func(t *testing.T) {
			c := shared.in(t).withStage()
			before := c.terms(s)
			c.crashAmidWork(func() { c.must(c.Signal(s.command, syscall.SIGKILL)) })
			c.await(s.command+" has a new leader", func() bool { return c.terms(s) > before })
			c.play(launcherIsNotEarly + nothingWasUndoneOrOvercommitted)
		})
	}
}

func TestNATSCanBeKilled(t *testing.T) {
	t.Parallel()
	shared := startSandbox(t, sandbox.Options{})
	for _, test := range []struct {
		name     string
		loseData bool
	}{{"keeping its data", false}, {"losing its data", true}} {
		t.Run(test.name, func(t *testing.T) {
			c := shared.in(t).withStage()
			began := c.records()[0].Time
			crash := func() {
				c.must(c.Signal("nats", syscall.SIGSTOP)) // so that it writes nothing while its files are removed
				if test.loseData {
					c.must(os.RemoveAll(c.NATSData()))
				}
				c.must(c.Signal("nats", syscall.SIGKILL))
			}
			c.crashAmidWork(crash)
			c.play(launcherIsNotEarly + nothingWasUndoneOrOvercommitted)
			if newLog := !c.records()[0].Time.Equal(began); newLog != test.loseData {
				t.Errorf("the log began anew: %t, want %t", newLog, test.loseData)
			}
		})
	}
}

// crashAmidWork crashes something as the first pod of a wide gang is bound, while a launcher is held.
// The node has just enough room, so any of it that is forgotten or counted twice shows.
func (c *cluster) crashAmidWork(crash func()) {
	c.t.Helper()
	const wide = 100
	c.play(`- nodes: [{name: a, has: {cpu: 105}}]` + gatedJob)
	// The gang is created behind a cordon, which the probe shows that Muster has seen.
	c.play(`
- patch: {object: nodes/a, with: {spec: {unschedulable: true}}}
- gang: {name: probe, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 106}}]}
- expect: [{pods: gang=probe, says: .*cordoned.*}]
`)
	c.submit("wide", wide)

	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	bound, err := c.kube.CoreV1().Pods(c.stage.Namespace()).Watch(ctx, metav1.ListOptions{LabelSelector: "gang=wide", FieldSelector: "spec.nodeName=a"})
	c.must(err)
	c.play(`- patch: {object: nodes/a, with: {spec: {unschedulable: false}}}`)
	if first := <-bound.ResultChan(); first.Type != watch.Added {
		c.t.Fatalf("waiting for the first bind: %+v", first)
	}
	crash()
	bound.Stop()

	c.submit("one-too-many", 3)
	c.expectScheduling("fits")
	c.expectRunning("wide", wide)
}

const nothingWasUndoneOrOvercommitted = `
- expect:
  - {pods: gang=one-too-many, exist: 3, bound: 0, says: 'Unschedulable: .*'}
  - {events: reason=RolledBack, exist: 0}
`
