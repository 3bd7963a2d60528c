package page_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/tests/sandbox/child"
)

// export writes a simulation's log to a file.
func export(tb testing.TB, s *sim.Sim) string {
	tb.Helper()
	file, err := os.Create(filepath.Join(tb.TempDir(), "log.jsonl"))
	must(tb, err)
	must(tb, eventlog.WriteExport(file, s.Records()))
	must(tb, file.Close())
	return file.Name()
}

// serve runs "muster ui" until the test ends, and returns the page's URL.
func serve(tb testing.TB, flags ...string) string {
	tb.Helper()
	cmd := exec.Command("../../bin/muster", append([]string{"ui", "--listen", "127.0.0.1:0"}, flags...)...) //nolint:noctx // it is stopped gracefully
	output, input, err := os.Pipe()
	must(tb, err)
	cmd.Stdout, cmd.Stderr = input, tb.Output()
	process, err := child.Start(cmd)
	must(tb, err)
	must(tb, input.Close())
	tb.Cleanup(func() { process.Stop(patience); must(tb, process.Err()); must(tb, output.Close()) })
	line, err := bufio.NewReader(output).ReadString('\n')
	must(tb, err)
	return strings.TrimSpace(strings.TrimPrefix(line, "The page is at"))
}
