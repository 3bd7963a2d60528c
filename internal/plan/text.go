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
		parts = append(parts, o.text(style, "would start now", "would wait"))
	}
	for _, o := range p.Displaced {
		parts = append(parts, o.text(style, "loses pods, and would keep its minimum", "loses pods, and would stay below its minimum"))
	}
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
	if len(p.Submitted)+len(p.Displaced)+len(p.Freed)+len(p.Evicted) == 0 {
		parts = append(parts, "No gang would start, move or stop.\n")
	}
	var last []string
	for _, note := range p.Notes {
		last = append(last, screen.Clean(note))
	}
	return strings.Join(slices.Concat(parts, last, []string{screen.AsOf(style, p.Sequence, p.Time)}), "\n")
}

func (o Outcome) text(style screen.Style, starts, waits string) string {
	headline := style.Paint(screen.Green, starts)
	if !o.Starts {
		headline = style.Paint(screen.Yellow, waits)
	}
	text := fmt.Sprintf("%s in namespace %s %s.\n", style.Paint(screen.Bold, o.Job.String()), screen.Clean(o.Namespace), headline)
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
