package cluster_test

import (
	"testing"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

func TestAGangThatIsBrokenAtAnUpgradeGetsItsSizeOnceItIsWhole(t *testing.T) {
	old := phase("g", scheduling.PodGroupUnknown)
	old.Past.Had = &events.Minimum{Members: 2}
	state := log{node("n", gpus(8)), group("g", "q", 2), pod("kept", "g", on("n")), old, pod("replacement", "g")}.fold()
	if size := gangOf(state, "g").SizeWith(old.Past.Had); size != nil {
		t.Errorf("its size is %v, which the replacement would outgrow", size)
	}
	fold(state, pod("replacement", "g", on("n")))
	if size := gangOf(state, "g").SizeWith(old.Past.Had); size.Get(gpu) != 2 {
		t.Errorf("its size is %v, want 2 GPUs", size)
	}
}
