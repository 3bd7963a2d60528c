package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	m.Run()
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// TestTranscripts builds the cluster of each file in testdata/transcripts (see stage), and runs the lines that
// start with "muster" on its log. The lines below one are its standard input. Eviction is on if the file's name
// starts with "evict", and job-controller runs if it has "drain" in it. Run the test with -rewrite to record new answers, and review the difference.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata/transcripts", func(t *testing.T, path string) {
		t.Helper()
		settings := sim.Settings("rack")
		settings.Evict = strings.HasPrefix(filepath.Base(path), "evict")
		if strings.Contains(path, "drain") {
			settings.RunKinds = jobkind.KubeflowKinds()
		}
		s := newStage(t, settings)
		datadriven.RunTest(t, path, func(t *testing.T, data *datadriven.TestData) string {
			t.Helper()
			if data.Cmd != "muster" {
				s.play(data.Cmd, sim.ParseCommand(data, "count", "value", "min", "pods", "queue", "class", "ns"))
				return ""
			}
			var args []string
			for _, arg := range data.CmdArgs {
				args = append(args, arg.Key+strings.TrimSuffix("="+strings.Join(arg.Vals, ","), "="))
			}
			output, status := muster(t, strings.NewReader(data.Input), append(args, "--log", exportOf(t, s.Log))...)
			if status != 0 {
				output += fmt.Sprintf("(exit status %d)\n", status)
			}
			// A blank line would end the answer.
			return strings.ReplaceAll(steady(output), "\n\n", "\n.\n")
		})
		expectAnonymous(t, exportOf(t, s.Log))
	})
}

var (
	positions = regexp.MustCompile(`\nAs of .*\n|\.\d{3} +\d+( )|\.\d+(Z)`)
	counts    = regexp.MustCompile(`(sequence"?:? ?|verified: |decisions in )\d+`)
)

// steady leaves out what would change all through a transcript with each message that the cores write more or less.
func steady(output string) string {
	return counts.ReplaceAllString(positions.ReplaceAllString(output, "$1$2"), "${1}N")
}

// muster runs the command line, and returns all that it prints.
func muster(tb testing.TB, in io.Reader, args ...string) (output string, status int) {
	tb.Helper()
	var out bytes.Buffer
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(in)
	root.SetOut(&out)
	root.SetErr(&out)
	status = conclude(root.ExecuteContext(tb.Context()), &out)
	return out.String(), status
}

func exportOf(tb testing.TB, records []events.Record) (path string) {
	tb.Helper()
	file, err := os.Create(filepath.Join(tb.TempDir(), "log.jsonl"))
	must(tb, err)
	must(tb, errors.Join(eventlog.WriteExport(file, sim.Records(records)), file.Close()))
	return file.Name()
}

// meaningful matches the names that say nothing about their user, and stay.
var meaningful = regexp.MustCompile(`^"(default|master|worker|launcher|podgroup-[0-9a-f-]{36})"$`)

// verdict is all that a verification says or, of a log that an earlier version recorded, where it first differs. The rest has names.
func verdict(output string) string {
	return cmp.Or(regexp.MustCompile(`the decision of \w+ at sequence \d+ differs`).FindString(output), output)
}

// expectAnonymous checks that a log still verifies once its names are replaced, and that it has none of them left.
func expectAnonymous(t *testing.T, path string) {
	t.Helper()
	renamed, status := muster(t, nil, "export", "--log", path, "--anonymize")
	if status != 0 {
		t.Fatal(renamed)
	}
	want, _ := muster(t, nil, "replay", "--verify", path)
	if got, _ := muster(t, strings.NewReader(renamed), "replay", "--verify", "-"); verdict(got) != verdict(want) {
		t.Errorf("with other names, replay says %s and not %s", got, want)
	}
	original, err := os.ReadFile(path)
	must(t, err)
	// A short name can come out as itself by chance, or as the start of a word that stays.
	for _, name := range regexp.MustCompile(`"(?:name|namespace|queue|node)":("[a-z][a-z0-9]{5,}[a-z0-9-]*")`).FindAllSubmatch(original, -1) {
		if quoted := string(name[1]); !meaningful.MatchString(quoted) && strings.Contains(renamed, ":"+quoted) {
			t.Errorf("the name %s is still there", quoted)
		}
	}
}
