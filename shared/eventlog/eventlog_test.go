package eventlog_test

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver/natstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func node(name string) events.Event {
	return &events.Node{Object: events.Object{UID: types.UID(name), Name: name}}
}

func export(t *testing.T, log natstest.Log) string {
	t.Helper()
	var text strings.Builder
	first, last, err := log.Span(t.Context())
	must(t, err)
	must(t, eventlog.WriteExport(&text, log.Between(t.Context(), first, last)))
	return text.String()
}

// nodesIn returns the names of the nodes that a new state would fold, in order.
func nodesIn(records iter.Seq2[events.Record, error]) (names []string, err error) {
	for message, err := range eventlog.Messages(records) {
		if err != nil {
			return names, err
		}
		for _, event := range message.Events {
			if node, is := event.(*events.Node); is {
				names = append(names, node.Name)
			}
		}
	}
	return names, nil
}

func TestNewLeaderFencesTheOldOneAndNoOtherService(t *testing.T) {
	log := natstest.Serve(t, t.TempDir())
	old, other := log.Writer(events.Watcher), log.Writer(events.Allocator)
	must(t, old.Append(t.Context(), 0, node("a")))
	must(t, log.Writer(events.Watcher).Append(t.Context(), 0, node("b")))
	if err := old.Append(t.Context(), 0, node("late")); !errors.Is(err, eventlog.ErrFenced) {
		t.Errorf("the old leader's write gave %v", err)
	}
	must(t, other.Append(t.Context(), 0, &events.Tick{Service: events.Allocator}))
	if names, err := nodesIn(eventlog.ReadExport(strings.NewReader(export(t, log)))); err != nil || !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("the log has %v, %v", names, err)
	}
}

func TestLargeAppendIsSplitAndKeepsItsOrder(t *testing.T) {
	log := natstest.Serve(t, t.TempDir())
	var want []string
	var all []events.Event
	for i := range 50_000 {
		want = append(want, fmt.Sprint("node-", i))
		all = append(all, node(want[i]))
	}
	must(t, log.Writer(events.Watcher).Append(t.Context(), 0, all...))
	text := export(t, log)
	got, err := nodesIn(eventlog.ReadExport(strings.NewReader(text)))
	if messages := strings.Count(text, "\n"); err != nil || !slices.Equal(got, want) || messages < 2 {
		t.Errorf("read %d nodes in %d messages: %v", len(got), messages, err)
	}
}

func TestPurgedLogStartsFromItsSnapshot(t *testing.T) {
	log := natstest.Serve(t, t.TempDir())
	writer := log.Writer(events.Watcher)
	must(t, writer.Append(t.Context(), 0, node("before")))
	must(t, writer.Append(t.Context(), 0, node("meanwhile")))
	must(t, writer.AppendCheckpoint(t.Context(), []events.Event{node("snapshot")}, &events.Checkpoint{AsOf: 1}))
	must(t, writer.Append(t.Context(), 0, node("after")))
	for _, want := range [][]string{{"before", "meanwhile", "after"}, {"snapshot", "meanwhile", "after"}} {
		if got, err := nodesIn(eventlog.ReadExport(strings.NewReader(export(t, log)))); err != nil || !slices.Equal(got, want) {
			t.Errorf("read %v, %v; want %v", got, err, want)
		}
		must(t, log.PurgeThrough(t.Context(), 1))
	}
	if _, err := nodesIn(log.Follow(t.Context(), 1)); !errors.Is(err, eventlog.ErrLost) {
		t.Errorf("a reader that the purge overtook got %v", err)
	}
}

func TestExportIsReadAsPeopleSaveIt(t *testing.T) {
	log := natstest.Serve(t, t.TempDir())
	writer := log.Writer(events.Watcher)
	for _, name := range []string{"a", "b", "c"} {
		must(t, writer.Append(t.Context(), 0, node(name)))
	}
	clean := export(t, log)
	lines := strings.SplitAfter(clean, "\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	for name, c := range map[string]struct{ text, wantError string }{
		"CRLF and a BOM":   {text: "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")},
		"UTF-16":           {text: wide},
		"blank lines":      {text: strings.ReplaceAll(clean, "\n", "\n\n")},
		"no final newline": {text: strings.TrimSpace(clean)},
		"empty":            {wantError: "no records"},
		"cut":              {clean[:len(clean)-20], "line 3"},
		"a line missing":   {lines[0] + lines[2], "line 2: sequence 3 follows 1"},
		"its head missing": {lines[1] + lines[2], "no checkpoint"},
		"a later format":   {strings.ReplaceAll(clean, `"version":1`, `"version":2`), "format version is 2"},
	} {
		got, err := nodesIn(eventlog.ReadExport(bytes.NewBufferString(c.text)))
		if c.wantError == "" && (err != nil || !slices.Equal(got, []string{"a", "b", "c"})) {
			t.Errorf("%s: read %v, %v", name, got, err)
		}
		if c.wantError != "" && (err == nil || !strings.Contains(err.Error(), c.wantError)) {
			t.Errorf("%s: the error is %v, want %q", name, err, c.wantError)
		}
	}
}
