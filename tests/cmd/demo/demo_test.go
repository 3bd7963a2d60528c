package main

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// asDemo makes the test binary run the demo, so that the tests see its exit status and can signal it.
const asDemo = "MUSTER_TEST_AS_DEMO"

func TestMain(m *testing.M) {
	if os.Getenv(asDemo) != "" {
		main()
		return
	}
	m.Run()
}

// demo prepares a run, and fails the test if that leaves files behind.
func demo(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	temp := t.TempDir()
	t.Cleanup(func() {
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			t.Errorf("the demo left %v behind (%v)", left, err)
		}
	})
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asDemo+"=1", "TMPDIR="+temp)
	return cmd
}

func TestDemoTellsEachStoryInOrder(t *testing.T) {
	output := visitPage(t, demo(t, "-page"))
	for job, milestones := range map[string][]string{
		"MPIJob allreduce":     {"submitted", "admitted", "bound", "workers Ready", "launcher released", "launcher bound", "finished"},
		"PaddleJob resnet":     {"submitted", "admitted", "bound", "finished"},
		"Job wide-deep":        {"submitted", "admitted", `bound +2 ps on \S+, \S+`, "finished"},
		"PodGroup recommender": {"submitted", "admitted", "bound", "finished"},
	} {
		pattern := "(?s)"
		for _, milestone := range milestones {
			pattern += `\d\.\d\ds +` + job + " +" + milestone + " .*"
		}
		if !regexp.MustCompile(pattern + "Replay verified").Match(output) {
			t.Errorf("want %s to be %s, and then the replay verified:\n%s", job, strings.Join(milestones, ", "), output)
		}
	}
	if !strings.Contains(string(output), "launcher held") {
		t.Errorf("the MPIJob did not pass through the gate:\n%s", output)
	}
}

func TestInterruptedDemoFailsAndCleansUp(t *testing.T) {
	cmd := demo(t)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	output, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "admitted") {
			_ = cmd.Process.Signal(os.Interrupt) // once for each job, like an impatient user
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(complaint.String(), "interrupt") {
		t.Errorf("the demo ended with %v and said %q, want exit status 1 and the cause", err, &complaint)
	}
}

func TestLateDemoFailsAndCleansUp(t *testing.T) {
	output, err := demo(t, "-timeout=100ms").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "not done after 100ms") {
		t.Errorf("the demo ended with %v, want a timeout:\n%s", err, output)
	}
}
