package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
)

// muster runs a command that must succeed, and returns its output.
func (c *cluster) muster(args ...string) string {
	c.t.Helper()
	output, err := c.Command(c.t.Context(), "muster", args...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("muster %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

// ask runs a tool in the stage's namespace, reads its answer if it gives one, and returns its exit status.
func (c *cluster) ask(answer any, args ...string) int {
	c.t.Helper()
	cmd := c.Command(c.t.Context(), "muster", append(args, "-n", c.stage.Namespace(), "-o", "json")...)
	output, err := cmd.Output()
	if failure, failed := errors.AsType[*exec.ExitError](err); failed && failure.ExitCode() == 1 {
		c.t.Logf("muster %s: %s", args[0], failure.Stderr)
	} else {
		c.must(json.Unmarshal(output, answer))
	}
	return cmd.ProcessState.ExitCode()
}

// expectFailure runs a command that must exit at once, non-zero, with all the given words in its output.
func (c *cluster) expectFailure(args []string, words ...string) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	output, err := c.Command(ctx, "muster", args...).CombinedOutput()
	c.expectComplaint(string(output), err, words...)
}

func (c *cluster) expectComplaint(output string, err error, words ...string) {
	c.t.Helper()
	if exit, exited := errors.AsType[*exec.ExitError](err); !exited || exit.ExitCode() != 1 {
		c.t.Errorf("muster ended with %v, want exit status 1:\n%s", err, output)
	}
	c.expectWords(output, words...)
}

func (c *cluster) expectWords(output string, words ...string) {
	c.t.Helper()
	for _, word := range words {
		if !strings.Contains(output, word) {
			c.t.Errorf("muster did not say %q:\n%s", word, output)
		}
	}
}
