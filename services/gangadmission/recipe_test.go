package gangadmission

import (
	"testing"

	"github.com/muster-scheduler/muster/events"
)

// A user's edit of one field of a group must outlast the workload's edit of another.
func TestOnlyWhatChangedIsWritten(t *testing.T) {
	old := Recipe{queue: "team", priorityClass: "low", size: size{Due: 1}}
	for name, c := range map[string]struct {
		edit  func(*Recipe)
		stamp string
		want  [3]bool
	}{
		"nothing":              {func(*Recipe) {}, old.stamp(), [3]bool{}},
		"the queue":            {func(r *Recipe) { r.queue = "low" }, old.stamp(), [3]bool{true, false, false}},
		"the class":            {func(r *Recipe) { r.priorityClass = "" }, old.stamp(), [3]bool{false, true, false}},
		"the next step":        {func(r *Recipe) { r.size.Due = 4 }, old.stamp(), [3]bool{false, false, true}},
		"the requests":         {func(r *Recipe) { r.size.Requests = events.Resources{{Name: "cpu", Value: 1}} }, old.stamp(), [3]bool{false, false, true}},
		"a group of Volcano's": {func(*Recipe) {}, "", [3]bool{}},
		"a spoilt stamp":       {func(*Recipe) {}, "x", [3]bool{}},
	} {
		now := old
		c.edit(&now)
		if queue, class, size := now.changesSince(c.stamp); [3]bool{queue, class, size} != c.want {
			t.Errorf("%s: the queue, the class and the size have changed: %t, %t, %t; want %v", name, queue, class, size, c.want)
		}
	}
}
