// Package sandboxtest ties a sandbox to the life of a test.
package sandboxtest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

// Start runs a sandbox until the test ends, in a temporary directory unless the options name one.
// If the test fails, it prints the end of each part's log.
func Start(tb testing.TB, options sandbox.Options) *sandbox.Sandbox {
	tb.Helper()
	if options.Dir == "" {
		options.Dir = tb.TempDir()
	}
	s, err := sandbox.Start(tb.Context(), options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if tb.Failed() {
			printLogs(tb, s.Dir)
		}
		if err := s.Stop(); err != nil {
			tb.Error(err)
		}
	})
	return s
}

func printLogs(tb testing.TB, dir sandbox.Dir) {
	tb.Helper()
	files, _ := filepath.Glob(dir.LogFile("*"))
	for _, file := range files {
		part := strings.TrimSuffix(filepath.Base(file), ".log")
		tb.Logf("the log of %s ends with:\n%s", part, dir.LogTail(part, 15))
	}
}
