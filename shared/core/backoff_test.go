package core_test

import (
	"math"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/shared/core"
)

func TestBackoffDoublesUpToItsMost(t *testing.T) {
	backoff := core.Backoff{First: 10 * time.Second, Most: time.Minute}
	for failures, want := range map[int]time.Duration{
		1: 10 * time.Second, 2: 20 * time.Second, 3: 40 * time.Second, 4: time.Minute, 5: time.Minute, 64: time.Minute, math.MaxInt: time.Minute,
	} {
		if got := backoff.After(failures); got != want {
			t.Errorf("after %d failures the pause is %v, want %v", failures, got, want)
		}
	}
}

func TestBackoffBoundsEvenTheFirstPause(t *testing.T) {
	if got := (core.Backoff{First: time.Hour, Most: time.Minute}).After(1); got != time.Minute {
		t.Errorf("the pause is %v, want 1m", got)
	}
}
