package e2e_test

import (
	"slices"
	"strings"
	"syscall"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
)

// service is one of Muster's, by the name of its command and the name that it has in the log.
type service struct {
	command string
	name    events.Service
}

var allocator = service{"allocator", events.Allocator}

var services = []service{
	{"watcher", events.Watcher},
	{"gang-admission", events.Admission},
	allocator,
	{"launcher-gate", events.Gate},
	{"job-controller", events.Jobs},
}

// terms counts the leaders that the service has had.
func (c *cluster) terms(s service) int { return c.count(s.name.Subject("lead")) }

// replaceLeader signals the sandbox's process of a service, and returns when another leads.
func (c *cluster) replaceLeader(s service, signal syscall.Signal) {
	c.t.Helper()
	before := c.terms(s)
	c.must(c.Signal(s.command, signal))
	c.await(s.command+" has a new leader", func() bool { return c.terms(s) > before })
}

// leases returns Muster's own.
func (c *cluster) leases() []coordinationv1.Lease {
	c.t.Helper()
	list, err := c.kube.CoordinationV1().Leases(metav1.NamespaceAll).List(c.t.Context(), metav1.ListOptions{})
	c.must(err)
	return slices.DeleteFunc(list.Items, func(lease coordinationv1.Lease) bool { return !strings.HasPrefix(lease.Name, "muster-") })
}

// awaitSaid returns when each service has logged a text.
func (c *cluster) awaitSaid(text string) {
	c.t.Helper()
	for _, s := range services {
		c.awaitLog(c.LogFile(s.command), text)
	}
}
