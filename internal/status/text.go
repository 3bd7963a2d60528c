package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/suspect"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Text is the status for a person.
func (s *Status) Text(style screen.Style) string {
	var parts []string
	if s.Notice != "" {
		parts = append(parts, style.Alarm(s.Notice))
	}
	gangs := style.Table("", s.gangRows())
	if len(s.Gangs) == 0 && s.Namespace != "" {
		gangs = fmt.Sprintf("No gang waits or runs in namespace %s; -A looks in all.\n", screen.Clean(s.Namespace))
	} else if len(s.Gangs) == 0 {
		gangs = "No gang waits or runs.\n"
	}
	parts = append(parts, screen.Clean(s.Nodes.sentence())+"\n"+s.suspects(style), style.Table("", s.queueRows()), gangs, style.Table("", s.serviceRows()))
	return strings.Join(append(parts, screen.AsOf(style, s.Sequence, s.Time)), "\n")
}

// telling leaves CPUs and the extended resources, such as GPUs.
func telling(resources events.Resources) events.Resources {
	return slices.DeleteFunc(slices.Clone(resources), func(a events.Amount) bool {
		return a.Value == 0 || (a.Name != corev1.ResourceCPU && !strings.Contains(string(a.Name), "/"))
	})
}

func amounts(resources events.Resources) string {
	if len(resources) == 0 {
		return "-"
	}
	return reason.Amounts(resources)
}

func (n Nodes) sentence() string {
	clauses := []string{reason.Count(n.Count, "node")}
	if n.Cordoned > 0 {
		clauses[0] += fmt.Sprintf(", %d of them cordoned", n.Cordoned)
	}
	if len(n.Suspects) > 0 {
		clauses[0] += fmt.Sprintf(", %d suspect", len(n.Suspects))
	}
	for _, all := range telling(n.Allocatable) {
		used := events.Amount{Name: all.Name, Value: n.Used.Get(all.Name)}
		clause := fmt.Sprintf("%s of %s in use", reason.Number(used), amounts(events.Resources{all}))
		if held := n.Held.Get(all.Name); held > 0 {
			clause += fmt.Sprintf(", %s of them held", reason.Number(events.Amount{Name: all.Name, Value: held}))
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, "; ") + "."
}

// maxSuspects bounds their table. Output for scripts has them all.
const maxSuspects = 10

func (s *Status) suspects(style screen.Style) string {
	nodes := s.Nodes.Suspects
	if len(nodes) == 0 {
		return ""
	}
	rows := [][]screen.Cell{screen.Row("SUSPECT NODE", "FAULTS", "SINCE", "WHY")}
	for _, node := range nodes[:min(len(nodes), maxSuspects)] {
		row := screen.Row(node.Name, fmt.Sprint(node.Faults), s.when(node.Since))
		if node.Avoided {
			row[0].Colour = screen.Red
		}
		rows = append(rows, append(row, screen.Prose(node.Why+"; "+node.Outlook())))
	}
	text := "\n" + style.Table("", rows)
	if more := len(nodes) - maxSuspects; more > 0 {
		text += fmt.Sprintf("and %d more, which -o json lists\n", more)
	}
	if at := slices.IndexFunc(nodes, suspect.Node.Clearable); at >= 0 {
		text += "Once a node is mended, have its faults forgotten: " + style.Paint(screen.Cyan, "muster "+suspect.ClearCommand+" "+nodes[at].Name) + "\n"
	}
	return text
}

func (s *Status) queueRows() [][]screen.Cell {
	rows := [][]screen.Cell{screen.Row("QUEUE", "STATE", "WAITING", "RUNNING", "USED", "SHARE", "CAPABILITY")}
	for _, q := range s.Queues {
		row := screen.Row(strings.Repeat("  ", q.depth)+q.Name, q.State, fmt.Sprint(q.Waiting), fmt.Sprint(q.Running),
			amounts(telling(q.Used)), amounts(telling(q.Share)), amounts(q.Capability))
		rows = append(rows, append(row, screen.Prose(q.Fault)))
	}
	return rows
}

func (s *Status) gangRows() [][]screen.Cell {
	rows := [][]screen.Cell{screen.Row("NAMESPACE", "GANG", "QUEUE", "BOUND", "STAGE", "FOR", "REASON")}
	for _, g := range s.Gangs {
		row := screen.Row(g.Namespace, g.Job.String(), cmp.Or(g.Queue, "-"), fmt.Sprint(g.Bound, "/", g.Minimum),
			string(g.Stage), screen.Age(g.Since, s.Time))
		row[4].Colour = g.Stage.Colour()
		rows = append(rows, append(row, screen.Prose(g.Message)))
	}
	if s.Namespace != "" {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return rows
}

func (s *Status) serviceRows() [][]screen.Cell {
	rows := [][]screen.Cell{screen.Row("SERVICE", "LAST LEADER", "VERSION", "LAST WROTE", "LAG", "OWED")}
	for _, v := range s.Services {
		lag := "-"
		if v.LagSeconds > 0 {
			lag = time.Duration(v.LagSeconds * float64(time.Second)).Round(100 * time.Microsecond).String()
		}
		row := screen.Row(string(v.Name), cmp.Or(v.Leader, "-"), cmp.Or(v.Version, "-"), s.when(v.Wrote), lag, fmt.Sprint(v.Owed))
		if v.Owed > 0 {
			row[5].Colour = screen.Yellow
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *Status) when(at time.Time) string {
	switch {
	case at.IsZero():
		return "never"
	case s.Stopped:
		return screen.Clock(at) // "ago" would be read as before now
	}
	return screen.Age(at, s.Time) + " ago"
}
