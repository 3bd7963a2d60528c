package victims_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/victims"
)

func TestVerdicts(t *testing.T) {
	t.Parallel()
	theirs := gang{name: "a", queue: "theirs", pods: 8}
	for want, c := range map[victims.Verdict]struct {
		wants   int64
		running []gang
		policy  events.QueuePolicy
		spare   bool
	}{
		victims.Evictable:      {wants: 1, running: []gang{theirs}},
		victims.NotLower:       {wants: 1, running: []gang{{name: "a", pods: 8, priority: 10}}},
		victims.NoClaim:        {wants: 5, running: []gang{theirs}},
		victims.Unreclaimable:  {wants: 1, running: []gang{theirs}, policy: events.QueuePolicy{Unreclaimable: true}},
		victims.WithinShare:    {wants: 1, running: []gang{{name: "a", queue: "theirs", pods: 4}}},
		victims.NeededForShare: {wants: 1, running: []gang{theirs}, policy: events.QueuePolicy{Guarantee: gpus(2)}},
		victims.Protected:      {wants: 1, running: []gang{{name: "a", pods: 8, protected: true}}},
		victims.TooSoon:        {wants: 1, running: []gang{{name: "a", pods: 8, last: func(pod *events.Pod) { pod.Cooldown = 2 * time.Hour }}}},
		victims.NoSpares:       {wants: 1, running: []gang{{name: "a", pods: 8}}, spare: true},
	} {
		p := newPicker(c.wants, c.running, queue("theirs", c.policy))
		p.SparesOnly = c.spare
		if got := p.Judge(p.State.Gangs[types.NamespacedName{Name: "a"}]); got != want {
			t.Errorf("the verdict is %q, want %q", got, want)
		}
	}
}
