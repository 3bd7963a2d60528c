package preemption

import (
	"testing"
	"time"
)

func TestAskingAboutAPauseSetsNoAlarm(t *testing.T) {
	w := newRingWorld()
	if paused, until := w.rings.pause(w.gang); !paused || until.Sub(w.state.Now) != time.Minute || !w.Denied().IsZero() {
		t.Errorf("at first it is paused is %t, until %v", paused, until)
	}
	w.pass(time.Hour)
	if paused, until := w.rings.pause(w.gang); !paused || !until.IsZero() {
		t.Errorf("with no change it is paused is %t, until %v", paused, until)
	}
}
