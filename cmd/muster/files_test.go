package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/cockroachdb/datadriven"
	textunicode "golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver/natstest"
)

// fixture is an export of version 1 of the format, with checkpoints. Every later Muster has to read it, so it is never made anew.
const fixture = "testdata/format-1.jsonl"

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// succeeds runs a command on standard input.
func succeeds(t *testing.T, in string, args ...string) string {
	t.Helper()
	output, status := muster(t, strings.NewReader(in), args...)
	if status != 0 {
		t.Fatalf("muster %s exits with %d:\n%s", strings.Join(args, " "), status, output)
	}
	return output
}

func TestFixtureLosesNoField(t *testing.T) {
	for record, err := range eventlog.ReadExport(strings.NewReader(read(t, fixture))) {
		must(t, err)
		message, err := record.Decode()
		if must(t, err); len(message.Events) == 0 {
			t.Fatalf("the subject %s is no longer known", record.Subject)
		}
		var payload struct{ Events []json.RawMessage }
		must(t, json.Unmarshal(record.Payload, &payload))
		for i, text := range payload.Events {
			strict := json.NewDecoder(bytes.NewReader(text))
			strict.DisallowUnknownFields()
			if err := strict.Decode(reflect.New(reflect.TypeOf(message.Events[i]).Elem()).Interface()); err != nil {
				t.Errorf("line %d: %v", record.Line, err)
			}
		}
	}
}

func TestFixtureTellsTheSameStory(t *testing.T) {
	datadriven.RunTest(t, "testdata/format-1.txt", func(t *testing.T, _ *datadriven.TestData) string {
		t.Helper()
		return succeeds(t, "", "replay", fixture)
	})
}

// Whichever checkpoint it starts from, a part of the log gives the answers that the whole does.
func TestPartsOfALogStandAlone(t *testing.T) {
	whole := read(t, fixture)
	last, shorter := strings.Count(whole, "\n"), 0
	gangsAt := func(log, at string) string {
		answer, _, _ := strings.Cut(succeeds(t, log, "status", "--log", "-", "--at", at), "SERVICE")
		return answer
	}
	for since := 10; since+5 <= last; since += 5 {
		from, until := fmt.Sprint(since), fmt.Sprint(since+5)
		part := succeeds(t, whole, "export", "--log", "-", "--since", from, "--until", until)
		if !strings.HasPrefix(whole, part) {
			shorter++
		}
		if got, want := gangsAt(part, until), gangsAt(whole, until); got != want {
			t.Errorf("from %s to %s, status says\n%s\nand of the whole log\n%s", from, until, got, want)
		}
		var want string
		for line := range strings.Lines(succeeds(t, whole, "replay", "-", "-o", "json")) {
			var entry struct{ Sequence int }
			if must(t, json.Unmarshal([]byte(line), &entry)); entry.Sequence >= since && entry.Sequence <= since+5 && strings.Contains(line, `"kind":"gang"`) {
				want += fmt.Sprintln(entry.Sequence)
			}
		}
		got := succeeds(t, part, "replay", "-", "-o", "json", "--since", from, "--until", until)
		if strings.Count(got, `"kind":"gang"`) != strings.Count(want, "\n") {
			t.Errorf("from %s to %s, the timeline is\n%s\nwant entries at\n%s", from, until, got, want)
		}
	}
	if shorter == 0 {
		t.Error("no part starts at a checkpoint")
	}
}

// asSaved returns a text as editors and shells may leave it.
func asSaved(t *testing.T, text string) map[string]string {
	t.Helper()
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	wide, err := textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder().String(windows)
	must(t, err)
	return map[string]string{"CRLF": windows, "BOM": "\ufeff" + text, "UTF-16": wide, "no last newline": strings.TrimSpace(text), "blank lines": "\n" + text + "\n\n"}
}

func TestExportsAsPeopleSaveThem(t *testing.T) {
	clean := read(t, fixture)
	want, forms := succeeds(t, clean, "replay", "-"), asSaved(t, clean)
	forms["compressed"] = succeeds(t, clean, "export", "--log", "-", "--gzip")
	for form, text := range forms {
		if got := succeeds(t, text, "replay", "-"); got != want {
			t.Errorf("%s: the timeline is\n%s", form, got)
		}
	}
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	s := sim.New(sim.Settings())
	s.Apply(sim.Node("a", "gpu=32"))
	log := exportOf(t, s.Log)
	examples, err := filepath.Glob("../../deploy/examples/workloads/*.yaml")
	must(t, err)
	for _, path := range append(examples, "../../deploy/examples/role-minimums.yaml", "../../deploy/examples/native-podgroup.yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) { expectOnePlan(t, log, read(t, path)) })
	}
}

// expectOnePlan checks that a manifest would start, and has the same plan in every form.
func expectOnePlan(t *testing.T, log, clean string) {
	t.Helper()
	want, forms := succeeds(t, clean, "plan", "--log", log, "-f", "-"), asSaved(t, clean)
	objects, err := readManifests("-", strings.NewReader(clean))
	must(t, err)
	forms["a List"] = fmt.Sprintf(`{"apiVersion": "v1", "kind": "List", "items": %s}`, events.JSON(objects))
	forms["bare CR"] = strings.ReplaceAll(clean, "\n", "\r")
	forms["empty documents"] = "---\n# nothing\n---\n" + clean + "---\n"
	dir := t.TempDir()
	for i, object := range objects {
		forms["JSON documents"] += string(events.JSON(object)) + "\n"
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(9-i, ".json")), events.JSON(object), 0o600))
	}
	must(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte("# Jobs: all: ours"), 0o600))
	for form, text := range forms {
		if got := succeeds(t, text, "plan", "--log", log, "-f", "-"); got != want {
			t.Errorf("%s: the plan is\n%s\nwant\n%s", form, got, want)
		}
	}
	if got := succeeds(t, "", "plan", "--log", log, "-f", dir); got != want {
		t.Errorf("a directory: the plan is\n%s\nwant\n%s", got, want)
	}
}

func TestDamageIsNamed(t *testing.T) {
	clean := read(t, fixture)
	lines := strings.SplitAfter(clean, "\n")
	with := func(third string) string { return lines[0] + lines[1] + third + strings.Join(lines[3:], "") }
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write([]byte(clean))
	must(t, errors.Join(err, writer.Close()))
	for want, text := range map[string]string{
		`line 1: the export has no records`:                   "",
		`line 1: an export has one whole JSON record`:         "apiVersion: v1\n",
		`line 3: an export has one whole JSON record`:         lines[0] + lines[1] + lines[2][:40],
		`line 3: sequence 4 follows 2: records are missing`:   with(""),
		`line 3: a record needs a subject`:                    with("{}\n"),
		`line 3: sequence 3 \(.*\): the format version is 9`:  with(strings.Replace(lines[2], `"version":1`, `"version":9`, 1)),
		`line 3: sequence 3 \(.*\): an event is null`:         with(strings.Replace(lines[2], `"events":[`, `"events":[null,`, 1)),
		`line 3: sequence 3 \(.*\): .*cannot unmarshal`:       with(strings.Replace(lines[2], `"events":[`, `"events":[7,`, 1)),
		`line \d+: the compressed file is cut short`:          compressed.String()[:compressed.Len()/2],
		`line \d+: gzip: invalid checksum`:                    compressed.String()[:compressed.Len()-8] + "12345678",
		`starts at sequence 3, and has no checkpoint of what`: strings.Join(lines[2:6], ""),
	} {
		for _, command := range [][]string{{"replay"}, {"export", "--anonymize"}} {
			if output, status := muster(t, strings.NewReader(text), append(command, "--log", "-")...); status != 1 || !regexp.MustCompile(want).MatchString(output) {
				t.Errorf("%s exits with %d, and does not say %q:\n%s", command[0], status, want, output[max(0, len(output)-300):])
			}
		}
	}
}

// Annotations, and the errors of admission webhooks, can hold any text.
func TestUsersTextStaysText(t *testing.T) {
	const hostile = "<b>x</b>\x1b]0;title\a\x1b[2J\u009b31m\u202e\r\nforged'$(id)"
	s := sim.New(sim.Settings())
	queue := sim.Queue(hostile, "gpu=1")
	group, orphan := sim.PodGroup(hostile, 1), sim.Pod("orphan", hostile+"2", hostile)
	group.Spec.Queue = hostile
	node := sim.Node("a", "gpu=8")
	node.Spec.Taints = []corev1.Taint{{Key: hostile, Effect: corev1.TaintEffectPreferNoSchedule}}
	s.Apply(node, queue, group, orphan, sim.Pod("member", hostile, hostile, "gpu=2"))
	log := exportOf(t, s.Log)
	for _, command := range []string{"explain pod/member", "explain pod/orphan", "status", "replay", "plan --drain " + "\x1b[2J"} {
		for _, format := range []string{"", "-ojson", "-oyaml"} {
			output, _ := muster(t, nil, strings.Fields(command+" "+format+" --log "+log)...)
			acts := func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }
			if strings.ContainsFunc(output, acts) || strings.Contains(output, "\nforged") || !strings.Contains(output, "2J") {
				t.Errorf("muster %q %s prints %q", command, format, output)
			}
		}
	}
	if output := succeeds(t, "", "explain", "pod/member", "--log", log); !strings.Contains(output, `forged'\''$(id)' --type=merge`) {
		t.Errorf("the command is not quoted for a shell:\n%s", output)
	}
}

func TestCompletion(t *testing.T) {
	s := sim.New(sim.Settings())
	s.Apply(sim.Node("gpu-1"), sim.Node("cpu-1"), sim.PodGroup("train", 1), sim.PodGroup("serve", 1))
	log := exportOf(t, s.Log)
	for line, want := range map[string]string{
		"explain --log LOG podgroup/t": "podgroup/train", "plan --log LOG --drain g": "gpu-1", "status -o j": "json\nyaml",
	} {
		if got := succeeds(t, "", strings.Fields("__complete "+strings.Replace(line, "LOG", log, 1))...); !strings.HasPrefix(got, want+"\n:") {
			t.Errorf("%s is completed with\n%s", line, got)
		}
	}
}

// The tools know a PodGroup by its name, which may have its owner's name and UID in it.
func TestOtherNamesTellTheSameStory(t *testing.T) {
	const jobs = "testdata/jobs.jsonl.gz"
	milestones := func(log string) []string {
		told := regexp.MustCompile(`"sequence":\d+|"job":"\w+/|"milestone":"[^"]*"`)
		return told.FindAllString(succeeds(t, log, "replay", "-", "-o", "json"), -1)
	}
	renamed := succeeds(t, "", "export", "--log", jobs, "--anonymize")
	if got, want := milestones(renamed), milestones(read(t, jobs)); !slices.Equal(got, want) {
		t.Errorf("with other names the milestones are\n%s\nwant\n%s", got, want)
	}
	automatic := regexp.MustCompile(`"podgroup-[0-9a-f-]{36}"`).FindString(succeeds(t, "", "export", "--log", jobs))
	if automatic == "" || !strings.Contains(renamed, automatic) {
		t.Errorf("the automatic PodGroup %s has lost its name", automatic)
	}
}

func TestOversizedNodeTakesNoPodAndSaysWhy(t *testing.T) {
	s := sim.New(sim.Settings())
	node, tolerant := sim.Node("a", "gpu=8"), sim.Pod("tolerant-0", "tolerant", "worker")
	node.Labels["notes"] = strings.Repeat("x", 257<<10)
	tolerant.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	s.Apply(node, sim.PodGroup("plain", 1), sim.Pod("plain-0", "plain", "worker"), sim.PodGroup("tolerant", 1), tolerant)
	for gang, want := range map[string]string{"plain": "node-over-256KiB", "tolerant": "waits for"} {
		if got := succeeds(t, "", "explain", gang, "--log", exportOf(t, s.Log)); !strings.Contains(got, want) {
			t.Errorf("explain does not say %q:\n%s", want, got)
		}
	}
}

func TestStoppedMusterIsNotTakenToRun(t *testing.T) {
	dir := t.TempDir()
	log := natstest.Serve(t, dir)
	must(t, log.Writer(events.Watcher).Append(t.Context(), 0, &events.Synced{}))
	written, err := log.TimeOf(t.Context(), 1)
	must(t, err)
	log.Stop()

	got := succeeds(t, "", "status", "-A", "--data-dir", dir)
	if !strings.HasPrefix(got, "Muster is not running") || !strings.Contains(got, "As of "+screen.Clock(written)) || strings.Contains(got, " ago") {
		t.Errorf("the log ends at %s, and status says\n%s", written, got)
	}
}
