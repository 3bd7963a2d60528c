package timeline

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// The milestones of a comparison.
const (
	Recorded  Milestone = "- recorded"
	Otherwise Milestone = "+ otherwise"
)

// Twin returns cores that decide as the given ones do, and put each cycle to a second core with other settings.
// That one is asked about the recorded cluster, on which its own decisions have no effect.
func Twin(newCore core.New, change func(events.Settings) events.Settings, report func([]Entry)) core.New {
	return func(state *cluster.State, settings events.Settings) core.Core {
		return &twin{Core: newCore(state, settings), other: newCore(state, change(settings)), state: state, report: report, told: map[topic]string{}}
	}
}

type twin struct {
	core.Core
	other  core.Core
	state  *cluster.State
	report func([]Entry)
	// told is the other's last word on each topic. Since it is never heard, it says the same again and again.
	told map[topic]string
}

type topic struct {
	subject string
	about   events.Object
}

// word is a decision as a user reads it.
type word struct {
	topic
	text string
}

func (t *twin) Observe(changes *cluster.Changes) {
	t.Core.Observe(changes)
	t.other.Observe(changes)
}

func (t *twin) Decide() []events.Event {
	recorded, other := t.Core.Decide(), t.other.Decide()
	if len(recorded)+len(other) == 0 {
		return recorded
	}
	was, would := t.wordsOf(recorded), t.wordsOf(other)
	var entries []Entry
	for _, decision := range recorded {
		if w, nodes := t.wordOf(decision); w.text != "" && !would.Has(w) {
			entries = append(entries, t.entry(Recorded, w, nodes))
		} else {
			delete(t.told, w.topic)
		}
	}
	for _, decision := range other {
		if w, nodes := t.wordOf(decision); w.text != "" && !was.Has(w) && t.told[w.topic] != w.text {
			entries = append(entries, t.entry(Otherwise, w, nodes))
			t.told[w.topic] = w.text
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	t.report(entries)
	return recorded
}

func (t *twin) wordOf(decision events.Event) (word, []string) {
	about, text, nodes := describe(t.state, decision)
	return word{topic{decision.Subject(), about}, text}, nodes
}

func (t *twin) wordsOf(decisions []events.Event) (words cluster.Set[word]) {
	for _, decision := range decisions {
		w, _ := t.wordOf(decision)
		words.Add(w)
	}
	return words
}

func (t *twin) entry(milestone Milestone, w word, nodes []string) Entry {
	entry := Entry{
		Sequence: t.state.Sequence, Time: t.state.Now, Kind: Gang, Namespace: w.about.Namespace, Name: w.about.Name,
		Job: ref.Ref{Kind: ref.BatchJob, Name: w.about.Name}, Milestone: milestone, Detail: w.text, Nodes: nodes,
	}
	if gang := t.state.Gangs[w.about.Key()]; gang != nil {
		entry.Job, entry.names = ref.Of(gang), ref.NamesOf(gang)
	}
	return entry
}
