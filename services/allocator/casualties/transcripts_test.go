package casualties_test

import (
	"testing"

	"github.com/muster-scheduler/muster/internal/sim/simtest"
)

func TestTranscripts(t *testing.T) { simtest.PlayTranscripts(t) }
