package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// visitPage runs the demo, has its page explain the job that is too large, and presses Enter. It returns the output.
func visitPage(t *testing.T, cmd *exec.Cmd) (output []byte) {
	t.Helper()
	keyboard, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	screen, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	visited := false
	for lines := bufio.NewScanner(screen); lines.Scan(); {
		output = append(append(output, lines.Bytes()...), '\n')
		if _, page, found := strings.Cut(lines.Text(), "The page is at "); found {
			gang := awaitAnswer(t, page+"/api/view", `{"text":"too-large","limit":1}`, `"id":("[^"]+")`)
			awaitAnswer(t, page+"/api/explanation", `{"gang":`+gang+`}`, `(waits for nodes).*Add \d nodes`)
			_, _ = io.WriteString(keyboard, "\n")
			visited = true
		}
	}
	if err := cmd.Wait(); err != nil || !visited {
		t.Fatalf("the demo ended with %v, and offering the page is %t:\n%s", err, visited, output)
	}
	return output
}

// awaitAnswer returns the first group of a pattern, once the answer has it.
func awaitAnswer(t *testing.T, address, query, pattern string) string {
	t.Helper()
	var answer []byte
	wanted := regexp.MustCompile(pattern)
	err := wait.PollUntilContextTimeout(t.Context(), pollInterval, time.Minute, true, func(ctx context.Context) (bool, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?query="+url.QueryEscape(query), nil)
		if err != nil {
			return false, err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return false, err
		}
		defer response.Body.Close()
		answer, err = io.ReadAll(response.Body)
		return wanted.Match(answer), err
	})
	if err != nil {
		t.Errorf("waiting for %s to match %s: %v\n%s", address, pattern, err, answer)
		return `""`
	}
	return string(wanted.FindSubmatch(answer)[1])
}
