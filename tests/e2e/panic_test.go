package e2e_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/muster-scheduler/muster/events"
	allocation "github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/services/watcher"
	folded "github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/natsserver"
	"github.com/muster-scheduler/muster/shared/runner"
)

// faulty is the allocator's core with two faults: it panics on the gang "poison", and hangs on the gang "tar".
type faulty struct {
	core.Core
	state *folded.State
	freed <-chan struct{}
}

func (f faulty) Decide() []events.Event {
	for key, gang := range f.state.Gangs {
		if key.Name == "poison" && gang.Admitted() {
			panic(errors.New("index out of range"))
		} else if key.Name == "tar" {
			<-f.freed
		}
	}
	return f.Core.Decide()
}

func TestFaultyCore(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	freed := make(chan struct{})
	free := sync.OnceFunc(func() { close(freed) })
	defer free()
	service := allocation.Service(watcher.ProjectPromised, watcher.Project)
	service.NewCore = func(state *folded.State, settings events.Settings) core.Core {
		return faulty{allocation.NewCore(state, settings), state, freed}
	}
	r := c.runHere(watcher.Service(), gangadmission.Service(), service)
	c.play(oneNode)
	c.expectScheduling("before")

	c.submit("poison", 2)
	c.play(`- expect: [{pods: gang=poison, bound: 0, says: "Quarantined: .*a fault in Muster's allocator.*index out of range.*"}]`)
	c.play(`- expect: [{events: "involvedObject.name=poison,reason=Unschedulable", says: .*index out of range.*}]`)
	c.expectScheduling("after")
	c.expectRunning("before", 2)
	c.awaitStatus("a fault in Muster's allocator")
	c.must(r.Ready())
	if terms := c.terms(services[0]); terms != 1 {
		t.Errorf("the watcher has had %d terms", terms)
	}

	c.submit("tar", 2)
	c.awaitStatus("has made no progress", "a cycle of allocator has not ended")
	if err := r.Ready(); err == nil || !strings.Contains(err.Error(), "a cycle of allocator has not ended") {
		t.Errorf("the readiness check says %v", err)
	}
	free()
	c.expectRunning("tar", 2)
	c.must(r.Ready())
}

// runHere runs services in the test's own process, as "muster run" does.
func (c *cluster) runHere(services ...runner.Service) *runner.Runner {
	c.t.Helper()
	clients, err := kube.NewClients(c.Config)
	c.must(err)
	server, err := natsserver.StartPrivate(c.dataDir)
	c.must(err)
	c.t.Cleanup(server.Stop)
	conn, err := server.Connect()
	c.must(err)
	c.t.Cleanup(conn.Close)
	r := &runner.Runner{
		Kube: clients, NATS: conn, Services: services, Interlock: interlock.New(clients, "kube-system"), Settings: events.DefaultSettings(),
		Identity: "test", Namespace: "kube-system", SoleUser: true, Replicas: 1, CheckpointBytes: 32 << 20,
	}
	var running sync.WaitGroup
	running.Go(func() { r.Run(c.t.Context()) })
	c.t.Cleanup(running.Wait)
	return r
}
