package e2e_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/deploy/examples"
	"github.com/muster-scheduler/muster/internal/explain"
	"github.com/muster-scheduler/muster/internal/plan"
	"github.com/muster-scheduler/muster/internal/status"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

const (
	twoNodes = "- nodes: [{name: gpu, count: 2, has: {nvidia.com/gpu: 8}}]\n"
	// rival runs on one of them, in a queue with room for a node and a half.
	rival = twoNodes + `
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {capability: {nvidia.com/gpu: 12}}}
- gang: {name: rival, spec: {minMember: 1, queue: team}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 8}}]}
- expect: [{pods: gang=rival, running: 1}]
`
	wholeNodes = "roles: [{name: worker, replicas: 2, needs: {nvidia.com/gpu: 8}}]}\n"
	gangRuns   = "- expect: [{pods: gang=g, running: 2}]"
)

// waits has a cluster for each kind of wait. A suggestion that has no command is followed byHand.
var waits = []struct {
	name, steps, target string
	wantStage           explain.Stage
	wantInTheWay        string
	wantSuggestion      string
	byHand, thenExpect  string
}{
	{
		name: "nodes", steps: rival + "- gang: {name: g, spec: {minMember: 2}, " + wholeNodes, target: "podgroup/g",
		wantStage: explain.Nodes, wantInTheWay: "podgroup/rival", wantSuggestion: "add 1 node like gpu-0", thenExpect: gangRuns,
	},
	{
		name: "a rival", steps: rival + "- gang: {name: g, spec: {minMember: 2}, " + wholeNodes, target: "pod/g-worker-1",
		wantStage: explain.Nodes, wantInTheWay: "podgroup/rival", wantSuggestion: "wait for the end of podgroup/rival",
		byHand: "- pods: {match: gang=rival, become: Succeeded}", thenExpect: gangRuns,
	},
	{
		name: "a cordon", target: "g",
		steps:     twoNodes + "- patch: {object: nodes/gpu-1, with: {spec: {unschedulable: true}}}\n- gang: {name: g, spec: {minMember: 2}, " + wholeNodes,
		wantStage: explain.Nodes, wantSuggestion: "uncordon gpu-1", thenExpect: gangRuns,
	},
	{
		name: "quota, and then nodes", target: "vcjob/g", steps: rival + `
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: g}
    spec:
      queue: team
      tasks: [{name: worker, replicas: 2, template: {metadata: {labels: {gang: g}}, spec: {containers: [{name: c, image: i, resources: {limits: {nvidia.com/gpu: 8}}}]}}}]
`,
		wantStage: explain.Quota, wantInTheWay: "podgroup/rival", thenExpect: gangRuns,
		wantSuggestion: "raise the capability of queue team to 24 nvidia.com/gpu, and then add 1 node like gpu-0",
	},
	{
		name: "a closed queue", target: "pg/g", steps: twoNodes + `
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: shut}, spec: {weight: 1}}
- expect: [{object: queues.scheduling.volcano.sh/shut, path: .status.state, matches: Open}]
- patch: {object: queues.scheduling.volcano.sh/shut, subresource: status, with: {status: {state: Closed}}}
- gang: {name: g, spec: {minMember: 2, queue: shut}, ` + wholeNodes,
		wantStage: explain.Queue, wantSuggestion: "open queue shut", thenExpect: gangRuns,
	},
	{
		name: "too few pods", steps: twoNodes + "- gang: {name: g, spec: {minMember: 3}, " + wholeNodes, target: "g",
		wantStage: explain.Pods, wantSuggestion: "lower its minMember to 2", thenExpect: gangRuns,
	},
	{
		name: "scheduling gates", target: "g",
		steps:     twoNodes + "- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: {schedulingGates: [{name: example.com/data}]}}]}",
		wantStage: explain.Pods, wantSuggestion: "remove the scheduling gates of g-worker-0, g-worker-1", thenExpect: gangRuns,
	},
	{
		name: "the launcher gate", steps: twoNodes + gatedJob, target: "mpijob/pi",
		wantStage: explain.Gate, wantInTheWay: "pod/pi-worker-0", wantSuggestion: "get pi-worker-0, pi-worker-1 Ready",
		byHand:     "- pods: {match: training.kubeflow.org/job-role=worker, become: Ready}",
		thenExpect: "- expect: [{pods: training.kubeflow.org/job-role=launcher, running: 1}]",
	},
}

func TestTools(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{})
	for _, w := range waits {
		t.Run("explain "+w.name, func(t *testing.T) {
			c := c.in(t).withStage()
			c.play(w.steps)
			var e explain.Explanation
			var at int
			c.await(fmt.Sprintf("explain says %s, and suggests to %s", w.wantStage, w.wantSuggestion), func() bool {
				e = explain.Explanation{}
				c.ask(&e, "explain", w.target)
				at = slices.IndexFunc(e.Suggestions, func(s explain.Suggestion) bool { return strings.HasPrefix(s.Text, w.wantSuggestion) })
				return e.Stage == w.wantStage && at >= 0
			})
			if w.wantInTheWay != "" && (len(e.InTheWay) == 0 || e.InTheWay[0].Job.String() != w.wantInTheWay) {
				t.Errorf("in the way are %v, want %s first", e.InTheWay, w.wantInTheWay)
			}
			for _, change := range e.Suggestions[at].Changes {
				c.follow(change)
			}
			c.play(w.byHand + "\n" + w.thenExpect)

			var past explain.Explanation
			c.ask(&past, "explain", w.target, "--at", fmt.Sprint(e.Sequence))
			if past.Message != e.Message {
				t.Errorf("of the past, explain says %q; at the time it said %q", past.Message, e.Message)
			}
		})
	}
	t.Run("plan names the nodes that the job then gets", func(t *testing.T) { c.in(t).withStage().planAndSubmit() })
	t.Run("replay follows, and status names the leaders", func(t *testing.T) { c.in(t).withStage().followReplay() })
}

// follow adds a change's nodes, and does what kubectl would do with its commands.
func (c *cluster) follow(change explain.Change) {
	c.t.Helper()
	if nodes := change.NewNodes; nodes != nil {
		has, err := json.Marshal(nodes.Has.List())
		c.must(err)
		c.play(fmt.Sprintf("- nodes: [{name: added, count: %d, has: %s}]", nodes.Count, has))
	}
	for _, command := range change.Commands {
		flags := map[string]string{}
		for _, word := range command[3:] {
			flag, value, _ := strings.Cut(word, "=")
			flags[flag] = value
		}
		if command[1] == "uncordon" {
			c.play(fmt.Sprintf("- patch: {object: nodes/%s, with: {spec: {unschedulable: false}}}", command[2]))
		} else {
			c.play(fmt.Sprintf("- patch: {object: %s, subresource: %q, with: %s}", command[2], flags["--subresource"], flags["--patch"]))
		}
	}
}

func (c *cluster) planAndSubmit() {
	const example = "mpijob.yaml"
	const manifest = "../../deploy/examples/" + example
	c.play(rival)
	var p plan.Plan
	if exit := c.ask(&p, "plan", "-f", manifest); exit != 2 {
		c.t.Errorf("for a job that does not fit, plan exits with %d, want 2", exit)
	}
	c.play("- nodes: [{name: more, has: {nvidia.com/gpu: 8}}]")
	c.await("the plan starts the job", func() bool { p = plan.Plan{}; return c.ask(&p, "plan", "-f", manifest) == 0 })
	c.play("- expect: [{object: mpijobs.kubeflow.org, path: '.items[*].metadata.name', matches: ''}]")

	objects, err := sandbox.ReadManifest(examples.Files, example)
	c.must(err)
	job, err := objects[0].MarshalJSON()
	c.must(err)
	c.play("- create: " + string(job))
	c.play("- expect: [{pods: training.kubeflow.org/job-role=worker, running: 4}]")
	for _, seat := range slices.DeleteFunc(p.Submitted[0].Seats, func(seat plan.Seat) bool { return seat.Pod == "" }) {
		pod, err := c.kube.CoreV1().Pods(c.stage.Namespace()).Get(c.t.Context(), seat.Pod, metav1.GetOptions{})
		c.must(err)
		if pod.Spec.NodeName != seat.Node {
			c.t.Errorf("%s is on %s, and the plan had it on %s", pod.Name, pod.Spec.NodeName, seat.Node)
		}
	}
}

func (c *cluster) followReplay() {
	follower := c.start(c.command("muster", "replay", "--follow", "--job", "late", "-n", c.stage.Namespace()))
	c.play(oneNode)
	c.expectScheduling("late")
	follower.awaitLog("2 pods on a, after")
	follower.stop()

	var s status.Status
	c.ask(&s, "status")
	if len(s.Gangs) != 1 || s.Gangs[0].Stage != explain.Running {
		c.t.Errorf("status lists the gangs %+v, want one that runs", s.Gangs)
	}
	for _, lease := range c.leases() {
		holds := func(service status.Service) bool { return service.Leader == *lease.Spec.HolderIdentity }
		if !slices.ContainsFunc(s.Services, holds) {
			c.t.Errorf("status lists the leaders %+v, and not the holder of %s", s.Services, lease.Name)
		}
	}
}
