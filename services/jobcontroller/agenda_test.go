package jobcontroller

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAgendaStartsEachChoreOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a agenda
		list := func(names ...string) {
			stage := []chore{{name: "furnish", once: true}}
			for _, name := range names {
				stage = append(stage, chore{name: name})
			}
			a.set(&plan{stages: [][]chore{stage}})
		}
		expect := func(when string, want ...string) *plan {
			taken, _ := a.take()
			var got []string
			for c := range taken.chores {
				got = append(got, c.name)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, %v were started, want %v", when, got, want)
			}
			return taken
		}
		list("a", "b")
		taken := expect("at first", "furnish", "a", "b")
		var done sync.Map
		done.Store("furnish", nil)
		done.Store("a", nil)
		a.putBack(taken, &done)
		list("a", "b")
		expect("after b failed", "b")
		list("b")
		list("a", "b")
		expect("after a's pod came and went", "a")
		time.Sleep(patience)
		expect("when no fact has come", "a", "b")
	})
}
