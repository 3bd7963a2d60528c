package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/reason"
)

// maxRows bounds each list. Output for scripts has them whole.
const maxRows = 20

// Text is the plan for a person.
func (p *Plan) Text(style screen.Style) string {
	var parts []string
	if p.Notice != "" {
		parts = append(parts, style.Alarm(p.Notice))
	}
	for _, o := range p.Submitted {
		parts = append(parts, o.text(style))
	}
	parts = append(parts, p.drainText(style)...)
	var freed, evicted [][]screen.Cell
	for _, o := range p.Freed {
		freed = append(freed, screen.Row(o.Namespace, o.Job.String(), "on "+screen.SomeOf(o.byNode(), func(seats []Seat) string { return seats[0].Node })))
	}
	for _, e := range p.Evicted {
		loss := reason.Count(e.Pods, "spare pod")
		if e.Whole {
			loss = "whole, " + reason.Count(e.Pods, "pod")
		}
		evicted = append(evicted, screen.Row(e.Namespace, e.Job.String(), loss, fmt.Sprintf("%s for %s", strings.ToLower(string(e.Grounds)), e.For)))
	}
	if len(evicted) > 0 {
		parts = append(parts, style.Paint(screen.Red, "These would be evicted:")+"\n"+style.Table("  ", screen.First(maxRows, evicted)))
	}
	if len(freed) > 0 {
		parts = append(parts, style.Paint(screen.Green, "These wait now, and would start:")+"\n"+style.Table("  ", screen.First(maxRows, freed)))
	}
	if len(p.Submitted)+len(p.Displaced)+len(p.Freed)+len(p.Evicted)+len(p.Blocked)+len(p.Lost) == 0 {
		parts = append(parts, "No gang would start, move or stop.\n")
	}
	var last []string
	for _, note := range p.Notes {
		last = append(last, screen.Clean(note))
	}
	return strings.Join(slices.Concat(parts, last, []string{screen.AsOf(style, p.Sequence, p.Time)}), "\n")
}

// drainText has the worst first.
func (p *Plan) drainText(style screen.Style) (parts []string) {
	list := func(title string, pods []DrainedPod) {
		var rows [][]screen.Cell
		for _, pod := range pods {
			rows = append(rows, append(screen.Row(pod.Namespace, "pod/"+pod.Name, "on "+pod.Node), screen.Prose(pod.Why)))
		}
		if len(rows) > 0 {
			parts = append(parts, style.Paint(screen.Red, title)+"\n"+style.Table("  ", screen.First(maxRows, rows)))
		}
	}
	list("The drain would not finish, because these cannot be evicted:", p.Blocked)
	list("These would be lost for good:", p.Lost)
	gangs := slices.SortedStableFunc(slices.Values(p.Displaced), func(a, b Outcome) int { return b.harm() - a.harm() })
	for _, o := range gangs[:min(len(gangs), maxRows)] {
		parts = append(parts, o.text(style))
	}
	if more := len(gangs) - maxRows; more > 0 {
		parts = append(parts, fmt.Sprintf("And %s would lose pods and fare no worse, which -o json lists.\n", reason.Count(more, "more gang")))
	}
	return parts
}

func (o Outcome) harm() int {
	if o.Starts {
		return 2 * o.Fate.rank()
	}
	return 2*o.Fate.rank() + 1
}

// headlines has, for each fate, one for a gang that then has its room and one for a gang that does not.
var headlines = map[Fate][2]string{
	"":           {"would start now", "would wait"},
	Replaced:     {"loses pods, and would keep its minimum", "loses pods, and would stay below its minimum"},
	RestartsPart: {"would restart in part, and get its room again", "would restart in part, and then stay below its minimum"},
	LosesHead:    {"loses its head, and has room to start over", "loses its head, and would stay below its minimum"},
	Restarts:     {"would restart whole, and get its room again", "would restart whole, and then wait"},
	Shrinks:      {"loses pods for good, and would run on without them", "loses pods for good, and would be left below its minimum"},
	Completes:    {1: "would be completed early"},
	Aborts:       {1: "would be aborted"},
	Terminates:   {1: "would be terminated"},
	Fails:        {1: "would fail"},
}

func (o Outcome) text(style screen.Style) string {
	headline, colour := headlines[o.Fate][0], screen.Green
	if !o.Starts {
		headline, colour = headlines[o.Fate][1], screen.Yellow
	}
	if o.Fate.rank() > Replaced.rank() {
		colour = screen.Red
	}
	text := fmt.Sprintf("%s in namespace %s %s.\n", style.Paint(screen.Bold, o.Job.String()), screen.Clean(o.Namespace), style.Paint(colour, headline))
	for _, cause := range o.Causes {
		text += screen.Clean(cause) + "\n"
	}
	if o.Explanation != nil {
		return text + o.Explanation.Details(style)
	}
	if o.Message != "" {
		text += screen.Clean(o.Message) + "\n"
	}
	var rows [][]screen.Cell
	for _, seats := range o.byNode() {
		rows = append(rows, screen.Row(seats[0].Node, screen.SomeOf(seats, func(seat Seat) string {
			return cmp.Or(seat.Pod, "(room for a "+cmp.Or(seat.Role, "pod")+")")
		})))
	}
	return text + style.Table("  ", screen.First(maxRows, rows))
}

func (o Outcome) byNode() (runs [][]Seat) {
	for i, seat := range o.Seats {
		if i == 0 || seat.Node != o.Seats[i-1].Node {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], seat)
	}
	return runs
}
