package nodefaults_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/plan"
	"github.com/muster-scheduler/muster/internal/status"
	"github.com/muster-scheduler/muster/internal/suspect"
	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

// toolsShowTheFault is an operator's day: find why a job waits, mend the node, and later take it out of service.
func toolsShowTheFault(g *gang) {
	node := g.node(faulty)
	refuse(g)
	g.submit()
	g.awaitAvoided(events.RefusesPods)
	g.await("status lists the node", func() error {
		listed := g.suspect()
		return contains(fmt.Sprintf("avoided: %t, ends: %t, %s", listed.Avoided, !listed.Until.IsZero(), listed.Why),
			"avoided: true, ends: true, refused a pod (UnexpectedAdmissionError)")
	})
	target := strings.ToLower(g.object.GetKind()) + "/train"
	if g.job == events.KindVolcano {
		target = "vcjob/train"
	}
	g.awaitOutput([]string{"explain", target}, node.Name+" refused a pod (UnexpectedAdmissionError); avoided until", "muster clear-faults "+node.Name)
	g.await("the metrics name the node", func() error {
		return contains(g.suspectMetrics(), `muster_suspect_nodes{fault="RefusesPods",standing="avoided"}`, fmt.Sprintf(`{fault="RefusesPods",node=%q,standing="avoided"}`, node.Name))
	})

	// Time alone would leave the node suspect for a day.
	g.annotate(node, kubelet.RefuseAnnotation, "")
	g.await("the node is trusted again", func() error {
		sandboxtest.Muster(g.t, g.Sandbox, "clear-faults", node.Name)
		return equal(g.suspect(), suspect.Node{})
	})
	before := g.awaitWhole(faulty, peer)
	g.endTurn()
	g.await("the metrics leave the node out", func() error { return equal(strings.Contains(g.suspectMetrics(), node.Name), false) })

	g.addNode(spare)
	g.await("the plan of a drain has the gang whole again", g.checkPlanOfDrain)
	cordon(g)
	must(g.t, g.kube.SubResource("eviction").Create(g.t.Context(), before[faulty], &policyv1.Eviction{}))
	g.awaitRepair(before)
	g.finishForFree()
}

func (g *gang) checkPlanOfDrain() error {
	g.t.Helper()
	var p plan.Plan
	g.ask(&p, "plan", "--drain", g.node(faulty).Name)
	if len(p.Displaced) == 1 {
		outcome := p.Displaced[0]
		if outcome.Fate == g.drained && outcome.Starts && slices.ContainsFunc(outcome.Seats, func(s plan.Seat) bool { return s.Node == g.node(spare).Name }) {
			return nil
		}
	}
	return fmt.Errorf("it displaces %s, want the fate %s and a seat on the spare node", events.JSON(p.Displaced), g.drained)
}

// suspect returns what status says of the faulty node, if anything.
func (g *gang) suspect() suspect.Node {
	g.t.Helper()
	var s status.Status
	g.ask(&s, "status")
	for _, node := range s.Nodes.Suspects {
		if node.Name == g.node(faulty).Name {
			return node
		}
	}
	return suspect.Node{}
}

// ask goes by the answer alone, since the exit status of a plan is its verdict.
func (g *gang) ask(answer any, args ...string) {
	g.t.Helper()
	output, err := g.Command(g.t.Context(), "muster", append(args, "-n", g.Pool, "-o", "json")...).Output()
	if unreadable := json.Unmarshal(output, answer); unreadable != nil {
		g.t.Fatalf("muster %v: %v, %v", args, err, unreadable)
	}
}

func (g *gang) awaitOutput(args []string, words ...string) {
	g.t.Helper()
	g.await(fmt.Sprint("muster ", args, " tells of the fault"), func() error {
		output, err := g.Command(g.t.Context(), "muster", append(args, "-n", g.Pool)...).CombinedOutput()
		return errors.Join(err, contains(string(output), words...))
	})
}

var (
	metricsAddress = regexp.MustCompile(`metrics address=(\S+)`)
	suspectSeries  = regexp.MustCompile(`(?m)^muster_suspect.*`)
)

func (g *gang) suspectMetrics() string {
	g.t.Helper()
	log, err := os.ReadFile(g.LogFile("watcher"))
	must(g.t, err)
	request, err := http.NewRequestWithContext(g.t.Context(), http.MethodGet, fmt.Sprintf("http://%s/metrics", metricsAddress.FindSubmatch(log)[1]), nil)
	must(g.t, err)
	response, err := http.DefaultClient.Do(request)
	must(g.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(g.t, err)
	return strings.Join(suspectSeries.FindAllString(string(body), -1), "\n")
}
