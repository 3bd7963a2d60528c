package timeline

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/muster-scheduler/muster/internal/screen"
)

var colours = map[Milestone]screen.Colour{
	Queued: screen.Yellow, Waiting: screen.Yellow, Warned: screen.Yellow, LauncherHeld: screen.Yellow, Cordoned: screen.Yellow,
	Suspect: screen.Red, BindRefused: screen.Red, BackingOff: screen.Red, Lost: screen.Red, Evicting: screen.Red, EvictionRefused: screen.Red, Evicted: screen.Red,
	Recorded: screen.Red, Otherwise: screen.Green,
	Bound: screen.Green, Running: screen.Green, WorkersReady: screen.Green, LauncherReleased: screen.Green, Completed: screen.Green,
}

// Printer makes lines of entries as they come, so its columns can only widen.
type Printer struct {
	Style screen.Style
	// Namespaces puts each gang's before its name.
	Namespaces bool

	width int
}

const (
	minSubject, maxSubject = 20, 48
	milestoneWidth         = len(LauncherReleased)
)

// Line has the time, the sequence, who, what, and the details.
func (p *Printer) Line(entry Entry) string {
	subject, colour := string(entry.Kind)+"/"+entry.Name, screen.Cyan
	if entry.Kind == Gang {
		subject, colour = entry.Job.String(), screen.Bold
		if p.Namespaces {
			subject = entry.Namespace + " " + subject
		}
	}
	subject = screen.Clean(subject)
	p.width = min(max(p.width, minSubject, utf8.RuneCountInString(subject)), maxSubject)
	milestone, marked := colours[entry.Milestone]
	if !marked {
		milestone = screen.Plain
	}
	return strings.TrimRight(p.Style.Paint(screen.Faint, fmt.Sprintf("%s %6d  ", screen.Clock(entry.Time), entry.Sequence))+
		p.Style.Paint(colour, fmt.Sprintf("%-*s  ", p.width, subject))+
		p.Style.Paint(milestone, fmt.Sprintf("%-*s  ", milestoneWidth, entry.Milestone))+screen.Clean(entry.Detail), " ") + "\n"
}
