// Package differential_test gives the same jobs to the stock Kubeflow operators and to job-controller,
// each in a sandbox of its own, and compares every field of the objects that they make and of the jobs' status.
package differential_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

const (
	// patience bounds each step. It is no claim about speed.
	patience = 90 * time.Second
	// A step's outcome must last for steady. A rewrite knows less of what to wait for, and so waits longer.
	steady, steadyToRewrite = 300 * time.Millisecond, 15 * time.Second
)

// TestSameAsStock plays the transcripts in testdata, one job to a file. The commands are those of [side.act].
// An answer says how the job stands under the stock operator, and then lists the fields in which Muster differs,
// but for those that docs/job-differences.md gives for every job. -rewrite updates those lists.
func TestSameAsStock(t *testing.T) {
	stock, muster := newCluster(t, sandbox.Options{Nodes: 4}), newCluster(t, sandbox.Options{Nodes: 4, Builtin: true})
	meant := readMeantDifferences(t)
	files, err := filepath.Glob("testdata/*")
	must(t, err)
	var all sync.WaitGroup // and not t.Parallel, which would run only one to a core, though they mostly wait
	for _, file := range files {
		name := filepath.Base(file)
		play := func(t *testing.T) {
			t.Helper()
			theirs, ours := stock.newSide(t, name), muster.newSide(t, name)
			datadriven.RunTest(t, file, func(t *testing.T, step *datadriven.TestData) string {
				t.Helper()
				theirs.act(t, step)
				ours.act(t, step)
				return settled(step, theirs.summary, func() string { return meant.report(theirs.fields(), ours.fields()) })
			})
		}
		all.Go(func() { t.Run(name, play) })
	}
	all.Wait()
}

// settled returns the step's answer once that is the expected one and stays so, or else the last that was seen.
func settled(step *datadriven.TestData, summary, differences func() string) string {
	last, since := "", time.Now()
	for deadline := since.Add(patience); time.Now().Before(deadline); time.Sleep(steady / 2) {
		stands := summary()
		if now := stands + differences(); now != last {
			last, since = now, time.Now()
		}
		lasted := time.Since(since)
		if (last == step.Expected && lasted >= steady) || (step.Rewrite && strings.HasPrefix(step.Expected, stands) && lasted >= steadyToRewrite) {
			break
		}
	}
	return last
}

// summary shows that a step led where it was meant to, and not to two sides that agree on nothing having happened.
func (s *side) summary() string {
	var conditions, pods []string
	for _, condition := range s.conditions() {
		if condition.Status == "True" && condition.Type != "Created" {
			conditions = append(conditions, condition.Type)
		}
	}
	for _, pod := range s.pods() {
		pods = append(pods, fmt.Sprint(strings.TrimPrefix(stableName(pod), jobName+"-"), "=", pod.Status.Phase))
	}
	return fmt.Sprintln("job", conditions) + fmt.Sprintln("pods", pods)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
