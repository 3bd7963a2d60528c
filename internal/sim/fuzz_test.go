package sim_test

import (
	"bytes"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/eventlog"
)

// FuzzReadExport reads damaged exports. What it accepts must come out the same when it is written and read again.
func FuzzReadExport(f *testing.F) {
	s := sim.New(sim.Settings())
	s.Apply(sim.Node("a"), sim.PodGroup("g", 1), sim.Pod("g-0", "g", "worker", "cpu=1"))
	var export bytes.Buffer
	must(f, eventlog.WriteExport(&export, s.Records()))
	f.Add(export.Bytes())
	f.Fuzz(func(t *testing.T, text []byte) {
		var once, twice bytes.Buffer
		if eventlog.WriteExport(&once, eventlog.ReadExport(bytes.NewReader(text))) != nil || once.Len() == 0 {
			return
		}
		must(t, eventlog.WriteExport(&twice, eventlog.ReadExport(bytes.NewReader(once.Bytes()))))
		if !bytes.Equal(once.Bytes(), twice.Bytes()) {
			t.Fatalf("%s\nbecame\n%s", once.Bytes(), twice.Bytes())
		}
		for message, err := range eventlog.Messages(eventlog.ReadExport(bytes.NewReader(text))) {
			for i := 0; err == nil && i < len(message.Events); i++ {
				events.JSON(message.Events[i])
			}
		}
	})
}
