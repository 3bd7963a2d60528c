package doctor

import (
	"fmt"
	"strings"
)

// Level is how much a finding matters.
type Level int

// The levels, from the least to the worst.
const (
	OK      Level = iota
	Note          // Muster behaves otherwise, and nothing needs doing
	Warning       // something will not work as it did
	Problem       // jobs will not run, or may be harmed
)

func (l Level) String() string { return [...]string{"ok", "note", "warning", "PROBLEM"}[l] }

// Finding is one line of the report.
type Finding struct {
	Level         Level
	Subject, Text string
}

func (f Finding) String() string { return fmt.Sprintf("%-8s %s: %s", f.Level, f.Subject, f.Text) }

// Section is the findings of one check.
type Section struct {
	Title    string
	Findings []Finding
}

func (s Section) String() string {
	var text strings.Builder
	text.WriteString(s.Title + "\n")
	for _, finding := range s.Findings {
		text.WriteString("  " + finding.String() + "\n")
	}
	return text.String()
}

// Count returns how many findings have a level.
func Count(sections []Section, level Level) (n int) {
	for _, section := range sections {
		for _, finding := range section.Findings {
			if finding.Level == level {
				n++
			}
		}
	}
	return n
}
