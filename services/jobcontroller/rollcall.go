package jobcontroller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
)

// Pods fail of a peer's dead node long before Kubernetes says that it is dead. So a job fails for good only
// once the nodes of its other pods have renewed their Leases, which a kubelet does every 10 s.

const rollCallPause = 2 * time.Second

// inDoubt reports whether a failure that would end the job must wait for a roll call. A silent node gives the job an excuse before the wait is over.
func (t *turn) inDoubt() bool {
	if !t.rollCalls || len(witnesses(t.state, t.job)) == 0 {
		return false
	}
	if t.doubted = true; t.run.Doubt.IsZero() {
		t.run.Doubt = t.now
	}
	return !isAnswered(t.job, t.run.Doubt) && !t.reached(t.run.Doubt.Add(prelude))
}

func isAnswered(job *cluster.Job, doubt time.Time) bool {
	return job.RollCall != nil && job.RollCall.Doubt.Equal(doubt)
}

// witnesses returns the nodes of the job's unfinished pods.
func witnesses(state *cluster.State, job *cluster.Job) (nodes cluster.Set[string]) {
	for pod := range podsOf(state, job) {
		if pod.Node != "" && !isFinished(pod) {
			nodes.Add(pod.Node)
		}
	}
	return nodes
}

// rollCall looks for a change of each Lease, and so compares no clocks.
type rollCall struct {
	answer events.RollCall
	nodes  []string
	// first has the version at which each Lease was first read, and heard the nodes that have answered.
	first, heard sync.Map
}

func (s *shell) syncRollCall(job *cluster.Job, p *progress) {
	switch doubt := job.Run.Doubt; {
	case doubt.IsZero() && p.doubt.IsZero():
	case doubt.IsZero():
		s.Actions.Cancel(actions.Key{Verb: verbRollCall, Object: job.UID})
	case !doubt.Equal(p.doubt) && !isAnswered(job, doubt):
		s.wantRollCall(&rollCall{answer: events.RollCall{Job: job.Object, Doubt: doubt}, nodes: slices.Collect(maps.Keys(witnesses(s.State, job)))}, 0)
	}
	p.doubt = job.Run.Doubt
}

func (s *shell) wantRollCall(call *rollCall, delay time.Duration) {
	job := call.answer.Job
	s.Actions.Want(actions.Action{Key: actions.Key{Verb: verbRollCall, Object: job.UID}, Namespace: job.Namespace, Delay: delay, Run: func(ctx context.Context) error {
		if err := actions.Each(ctx, call.nodes, func(ctx context.Context, node string) error { return call.ask(ctx, s.Kube, node) }); err != nil {
			return err
		}
		call.nodes = slices.DeleteFunc(call.nodes, func(node string) bool {
			_, heard := call.heard.Load(node)
			return heard
		})
		if len(call.nodes) == 0 {
			return s.Report(ctx, &call.answer)
		}
		if !actions.IsCancelled(ctx) {
			s.wantRollCall(call, rollCallPause)
		}
		return nil
	}})
}

// ask does not wait for a node that keeps no Lease.
func (c *rollCall) ask(ctx context.Context, clients *kube.Clients, node string) error {
	lease, err := clients.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node, metav1.GetOptions{})
	if kube.IgnoreGone(err) != nil {
		return err
	}
	if first, _ := c.first.LoadOrStore(node, lease.ResourceVersion); err != nil || first != lease.ResourceVersion {
		c.heard.Store(node, nil)
	}
	return nil
}
