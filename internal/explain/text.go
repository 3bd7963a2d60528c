package explain

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/reason"
)

var headlines = map[Stage]string{
	Spec: "cannot be run as it is", Queue: "waits for its queue", Quota: "waits for quota", Pods: "waits for its pods",
	Claims: "waits for its claims", Nodes: "waits for nodes", Binds: "cannot be bound", Gate: "waits at the launcher gate",
	Undecided: "waits for a decision", Starting: "is starting", Running: "is running", Stopped: "has stopped",
}

// Text is the explanation for a person.
func (e *Explanation) Text(style screen.Style) string {
	var text strings.Builder
	if e.Notice != "" {
		text.WriteString(style.Alarm(e.Notice) + "\n")
	}
	fmt.Fprintf(&text, "%s in namespace %s %s", style.Paint(screen.Bold, e.Job.String()), screen.Clean(e.Namespace), style.Paint(e.Stage.Colour(), headlines[e.Stage]))
	if !e.Since.IsZero() {
		fmt.Fprintf(&text, " (%s)", screen.Age(e.Since, e.Time))
	}
	return text.String() + ".\n" + e.Details(style) + "\n" + screen.AsOf(style, e.Sequence, e.Time)
}

// Details are what follows the headline.
func (e *Explanation) Details(style screen.Style) string {
	text := screen.Clean(e.Message) + "\n"
	if rows := e.numbers(); len(rows) > 0 {
		text += "\n" + style.Table("  ", rows)
	}
	if e.Shares != nil {
		text += "\n" + style.Paint(screen.Bold, e.Shares.title()+":") + "\n" + style.Table("  ", e.Shares.rows())
	}
	if len(e.InTheWay) > 0 {
		text += "\n" + style.Paint(screen.Bold, "In the way:") + "\n" + style.Table("  ", e.blockerRows())
	}
	if len(e.Suggestions) == 0 {
		return text
	}
	text += "\n" + style.Paint(screen.Bold, "Any one of these lets it through:") + "\n"
	for i, suggestion := range e.Suggestions {
		text += fmt.Sprintf("  %d. %s\n", i+1, screen.Clean(suggestion.sentence()))
		for _, change := range suggestion.Changes {
			for _, command := range change.Commands[:min(len(change.Commands), maxCommands)] {
				text += "       " + style.Paint(screen.Cyan, shellLine(command)) + "\n"
			}
			if more := len(change.Commands) - maxCommands; more > 0 {
				text += fmt.Sprintf("       and %d more, which -o json lists\n", more)
			}
		}
	}
	return text
}

const maxCommands = 4

func (s Suggestion) sentence() string {
	text := strings.ToUpper(s.Text[:1]) + s.Text[1:] + "."
	if len(s.Evicts) > 0 {
		text += " That evicts " + screen.SomeOf(s.Evicts, ref.Ref.String) + "."
	}
	return strings.TrimSpace(text + " " + s.Caveat)
}

func (e *Explanation) numbers() (rows [][]screen.Cell) {
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, []screen.Cell{{Text: label, Colour: screen.Faint}, screen.Prose(value)})
		}
	}
	add("Pod", e.Pod)
	add("Other gangs", screen.SomeOf(e.Others, func(o Sibling) string {
		if o.Job == e.Job { // as in a Deployment's rollout
			o.Job = ref.Ref{Kind: ref.PodGroup, Name: o.Group}
		}
		return o.Job.String() + " " + headlines[o.Stage]
	}))
	if m := e.Members; m != nil {
		pods := fmt.Sprintf("%d exist, %d bound, %d running; the minimum is %d", m.Exist, m.Bound, m.Running, m.Minimum)
		if m.Promised > 0 {
			pods += fmt.Sprintf(", counting %d to be made later", m.Promised)
		}
		add("Pods", pods)
		if asks := screen.Amounts(m.Asks); asks != screen.Amounts(nil) {
			add("Asks", asks)
		}
		add("Runs on", screen.Some(m.Nodes))
		add("Held", e.Held.Sentences(e.Time))
		if len(m.Reserved) > 0 {
			add("Reserved", screen.Some(m.Reserved)+reservationLapses(e.ReservedUntil))
		}
	}
	add("Move", e.Move)
	if l := e.Line; l != nil {
		place := fmt.Sprintf("%s: number %d of %d waiting, at priority %d", l.Queue, l.Place, l.Length, l.Priority)
		if len(l.Ahead) > 0 {
			place += ", behind " + screen.SomeOf(l.Ahead, ref.Ref.String)
		}
		if more := l.Place - 1 - len(l.Ahead); more > 0 {
			place += fmt.Sprintf(" and %d more", more)
		}
		add("Queue", place)
	}
	for _, l := range e.Quota {
		add("Quota", fmt.Sprintf("%s uses %s of its %s", l.Queue,
			reason.Number(events.Amount{Name: l.Resource, Value: l.Used}), reason.Amounts(events.Resources{{Name: l.Resource, Value: l.Capability}})))
	}
	for _, kept := range e.Kept {
		add("Kept", kept.words())
	}
	if r := e.Room; r != nil {
		add("Nodes", fmt.Sprintf("%d of %d could take such a pod if they were empty", r.Suitable, r.Nodes))
		if r.Suitable > 0 && len(r.Free) > 0 {
			add("Free there", fmt.Sprintf("%s; on one node at most %s", reason.Amounts(r.Free), reason.Amounts(r.Most)))
		}
	}
	e.faultRows(add)
	add("Eviction", e.Eviction.sentences(e.Blockers == len(e.InTheWay)))
	add("Dry run", e.DryRun)
	add("Warning", e.Warning)
	return rows
}

func (e *Explanation) blockerRows() (rows [][]screen.Cell) {
	for _, b := range e.InTheWay {
		how := b.How
		if len(b.Amounts) > 0 {
			how += " " + reason.Amounts(b.Amounts)
		}
		if len(b.Nodes) > 0 {
			how += " on " + screen.Some(b.Nodes)
		}
		if len(b.Held) > 0 {
			how += ", counting " + reason.Amounts(b.Held) + " held for members that have no pods yet"
		}
		if len(b.Reserved) > 0 {
			how += ", counting " + reason.Amounts(b.Reserved) + " that it has only reserved"
		}
		if b.Queue != "" && b.Queue != e.Queue {
			how += ", in queue " + b.Queue
		}
		if b.NoGroup {
			how += ", with no PodGroup"
		}
		if words := e.Eviction.wordsFor(b.Verdict); words != "" {
			how += "; it is " + words
		}
		if !b.HeldUntil.IsZero() {
			how += "; the hold " + lapses(b.HeldUntil, e.Time)
		}
		if how += reservationLapses(b.ReservedUntil); !b.GoneBy.IsZero() {
			how += "; its pods have until " + screen.Clock(b.GoneBy) + " to stop"
		}
		rows = append(rows, append(screen.Row(b.nameFrom(e.Namespace)), screen.Prose(how)))
	}
	if more := e.Blockers - len(e.InTheWay); more > 0 {
		rows = append(rows, screen.Row(fmt.Sprintf("and %d more", more)))
	}
	return rows
}

// nameFrom names the blocker for a reader in some namespace.
func (b Blocker) nameFrom(namespace string) string {
	if b.Namespace == namespace {
		return b.Job.String()
	}
	return fmt.Sprintf("%s (in %s)", b.Job, b.Namespace)
}

var plainWord = regexp.MustCompile(`^[\w./=:-]+$`)

// shellLine quotes words, so that a pasted command does what it shows.
func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
