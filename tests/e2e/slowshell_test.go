package e2e_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/muster-scheduler/muster/events"
	allocation "github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/actions"
	folded "github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/runner"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

// The allocator's shell is given its decisions, which spares the 30 s that lead to a rollback.
// Every PodGroup has become one that Go's type refuses by the time that the shell checks it.
func TestAllocatorShellUnderASlowAPIServer(t *testing.T) {
	t.Parallel()
	box := sandboxtest.Start(t, sandbox.Options{Bare: true, Front: &front.Conditions{Latency: 400 * time.Millisecond}})
	run := func(name string, play func(*cluster)) {
		t.Run(name, func(t *testing.T) {
			play((&cluster{Sandbox: box, t: t, kube: kubernetes.NewForConfigOrDie(box.Config)}).withStage())
		})
	}

	run("a large gang is rolled back", func(c *cluster) {
		c.play(`- gang: {name: g, spec: {minMember: 400}, roles: [{name: bound, replicas: 200, spec: {nodeName: a}}, {name: unbound, replicas: 200}]}`)
		facts, plan := c.placementOf("g")
		plan.Trouble = &events.Trouble{Error: "refused", Rollback: true, BackoffUntil: time.Now().Add(time.Hour)}
		c.carryOut(nil, append(facts, plan))
		c.play(`- expect: [{pods: role=bound, exist: 0}, {pods: role=unbound, exist: 200}, {events: reason=RolledBack, exist: 1}]`)
	})

	run("a large gang that has become whole is not", func(c *cluster) {
		c.play(`- gang: {name: g, spec: {minMember: 41}, roles: [{name: bound, replicas: 1, spec: {nodeName: a}}, {name: unbound, replicas: 39}, {name: late, replicas: 1, spec: {nodeName: a}}]}`)
		facts, plan := c.placementOf("g")
		for _, fact := range facts {
			if pod, is := fact.(*events.Pod); is && pod.Name == "g-late-0" {
				pod.Node = ""
			}
		}
		plan.Trouble = &events.Trouble{Error: "refused", Rollback: true, BackoffUntil: time.Now().Add(time.Hour)}
		c.carryOut(nil, append(facts, plan))
		c.play(`- hold: [{pods: gang=g, exist: 41}]`)
	})

	run("a large gang is evicted", func(c *cluster) {
		c.play(`
- gang: {name: victim, spec: {minMember: 100}, roles: [{name: worker, replicas: 100, spec: {nodeName: a}}]}
- gang: {name: taker, spec: {minMember: 1}, roles: [{name: worker, replicas: 1}]}`)
		victimFacts, victimPlan := c.placementOf("victim")
		facts, plan := c.placementOf("taker")
		victim := events.Victim{Group: victimPlan.Group, Grounds: events.Preempted, Whole: true}
		for _, member := range victimPlan.Members {
			victim.Pods = append(victim.Pods, member.Pod)
		}
		plan.Members, plan.Victims = nil, []events.Victim{victim}
		c.carryOut(nil, victimFacts, append(facts, plan))
		c.play(`- expect: [{pods: gang=victim, exist: 0}, {events: reason=Preempted, exist: 1}]`)
	})

	run("a check that hangs holds up only its own gang", func(c *cluster) {
		c.play(`
- gang: {name: first, spec: {minMember: 150}, roles: [{name: worker, replicas: 150}]}
- gang: {name: second, spec: {minMember: 2}, roles: [{name: worker, replicas: 2}]}`)
		firstFacts, first := c.placementOf("first")
		secondFacts, second := c.placementOf("second")
		answer, release := context.WithCancel(c.t.Context())
		c.carryOut(func(request *http.Request) *http.Response {
			if strings.HasSuffix(request.URL.Path, "/podgroups/first") {
				<-answer.Done()
			}
			return nil
		}, append(firstFacts, first), append(secondFacts, second))
		c.play(`- expect: [{pods: gang=second, bound: 2}, {pods: gang=first, bound: 0}]`)
		release()
		c.play(`- expect: [{pods: gang=first, bound: 150}]`)
	})

	run("one slow answer to a check is not waited for", func(c *cluster) {
		c.play(`- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1}]}`)
		facts, plan := c.placementOf("g")
		var checks atomic.Int32
		c.carryOut(func(request *http.Request) *http.Response {
			if strings.HasSuffix(request.URL.Path, "/podgroups/g") && checks.Add(1) == 1 {
				<-request.Context().Done()
			}
			return nil
		}, append(facts, plan))
		c.play(`- expect: [{pods: gang=g, bound: 1}]`)
	})

	run("a stalled etcd is no refusal", func(c *cluster) {
		c.play(`- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1}]}`)
		facts, plan := c.placementOf("g")
		var binds atomic.Int32
		c.carryOut(func(request *http.Request) *http.Response {
			if !strings.HasSuffix(request.URL.Path, "/binding") || binds.Add(1) > 4 {
				return nil
			}
			const status = `{"kind":"Status","apiVersion":"v1","status":"Failure","message":"etcdserver: request timed out","code":500}`
			return &http.Response{
				StatusCode: http.StatusInternalServerError, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(status)),
			}
		}, append(facts, plan))
		c.play(`- expect: [{pods: gang=g, bound: 1}]`)
	})
}

// placementOf returns a gang's facts, and a plan that puts it all on one node. It then makes the PodGroup unreadable.
func (c *cluster) placementOf(gang string) (facts []events.Event, plan *events.Placement) {
	c.t.Helper()
	clients, err := kube.NewClients(c.Config)
	c.must(err)
	group, err := clients.Volcano.PodGroups(c.stage.Namespace()).Get(c.t.Context(), gang, metav1.GetOptions{})
	c.must(err)
	pods, err := clients.CoreV1().Pods(group.Namespace).List(c.t.Context(), metav1.ListOptions{LabelSelector: "gang=" + gang})
	c.must(err)
	fact := watcher.Project(group)
	facts, plan = []events.Event{fact}, &events.Placement{Group: fact.Identity(), MinMember: int(group.Spec.MinMember)}
	for i := range pods.Items {
		facts = append(facts, watcher.Project(&pods.Items[i]))
		plan.Members = append(plan.Members, events.Assignment{Pod: pods.Items[i].UID, Node: "a"})
	}
	c.play(`
- patch:
    object: podgroups.scheduling.volcano.sh/` + gang + `
    with: {spec: {minResources: {memory: "1e9.5"}}, status: {conditions: [{type: Note, lastTransitionTime: "2020-01-01t00:00:00z"}]}}`)
	return facts, plan
}

// interceptor may hold a request, or answer it in the API server's place.
type interceptor struct {
	intercept func(*http.Request) *http.Response
	next      http.RoundTripper
}

func (i interceptor) RoundTrip(request *http.Request) (*http.Response, error) {
	if response := i.intercept(request); response != nil {
		return response, nil
	}
	return i.next.RoundTrip(request)
}

// carryOut has the allocator's shell act on some messages, through the front. It must report no refusal.
func (c *cluster) carryOut(intercept func(*http.Request) *http.Response, messages ...[]events.Event) {
	c.t.Helper()
	config, err := sandbox.LoadKubeconfig(c.FrontKubeconfig)
	c.must(err)
	if intercept != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return interceptor{intercept, next} })
	}
	clients, err := kube.NewClients(config)
	c.must(err)
	state, queue, stopped := folded.New(), actions.NewQueue(nil), make(chan struct{})
	go func() { queue.Run(c.t.Context()); close(stopped) }()
	c.t.Cleanup(func() { <-stopped })
	shell, err := allocation.Service(watcher.ProjectPromised, watcher.Project).NewShell(c.t.Context(), runner.Term{
		Kube: clients, State: state, Actions: queue,
		Report: func(_ context.Context, all ...events.Event) error {
			c.t.Errorf("the shell reported %s", events.JSON(all))
			return nil
		},
	})
	c.must(err)
	for _, message := range messages {
		shell.Sync(state.Fold(events.Message{Events: message}))
	}
}
