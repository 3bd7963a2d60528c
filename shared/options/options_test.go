package options

import (
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/events"
)

func TestSchedulerNames(t *testing.T) {
	for given, want := range map[string]string{
		"":                   "",
		"batch,gpu volcano":  "batch,gpu",
		"batch example.test": "batch,example.test",
		"batch batch":        "batch",
	} {
		var settings, passedOn events.Settings
		for name := range strings.SplitSeq(given, " ") {
			if err := Flags(&settings).Set("scheduler-name", name); err != nil {
				t.Fatal(err)
			}
		}
		if err := Flags(&passedOn).Parse(Args(settings)); err != nil || strings.Join(passedOn.SchedulerNames, ",") != want {
			t.Errorf("%q gives %q and %v, want %q", given, passedOn.SchedulerNames, err, want)
		}
	}
	for _, name := range []string{"Batch", "a b", events.StandInScheduler} {
		if err := Flags(&events.Settings{}).Set("scheduler-name", name); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%q gives %v, want an error that names it", name, err)
		}
	}
}
