// Package screen writes for terminals and scripts. Names and messages come from a
// cluster's users, so whatever passes through here can only ever be text.
package screen

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Colour is an ANSI code. All have two digits, so that painted columns line up.
type Colour string

// The colours.
const (
	Plain  Colour = "00"
	Bold   Colour = "01"
	Faint  Colour = "02"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Cyan   Colour = "36"
)

// Style is what the output may use. The zero value is plain text.
type Style struct {
	Colour bool
	// Width is the terminal's, or 0 if lines may be of any length.
	Width int
}

// StyleOf allows colour only on a terminal, and there unless NO_COLOR is set.
func StyleOf(out io.Writer) Style {
	style := Style{Colour: IsTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	if file, isFile := out.(*os.File); isFile {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			style.Width = width
		}
	}
	return style
}

// IsTerminal reports whether a person is reading.
func IsTerminal(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// Paint returns clean text in a colour.
func (s Style) Paint(colour Colour, text string) string {
	if !s.Colour {
		return Clean(text)
	}
	return "\x1b[" + string(colour) + "m" + Clean(text) + "\x1b[0m"
}

// Alarm is lines that the reader must not miss, each with its line break.
func (s Style) Alarm(text string) string {
	var painted strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		painted.WriteString(s.Paint(Red, line) + "\n")
	}
	return painted.String()
}

// acts reports whether a terminal would obey a character, or hide it, rather than show it.
func acts(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }

// Clean spells out control characters, line breaks among them, as Go does.
func Clean(text string) string {
	return replaceActing(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// CleanLines is Clean for text whose line breaks are meant.
func CleanLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Clean(line)
	}
	return strings.Join(lines, "\n")
}

func replaceActing(text string, spell func(rune) string) string {
	if !strings.ContainsFunc(text, acts) {
		return text
	}
	var clean strings.Builder
	for _, r := range text {
		if acts(r) {
			clean.WriteString(spell(r))
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

// Cell is one of a table.
type Cell struct {
	Text   string
	Colour Colour
	prose  bool
}

// Row makes plain cells.
func Row(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i] = Cell{Text: text, Colour: Plain}
	}
	return cells
}

// First cuts a long table, and says how many rows are left out.
func First(limit int, rows [][]Cell) [][]Cell {
	if len(rows) <= limit {
		return rows
	}
	return append(rows[:limit:limit], Row(fmt.Sprintf("and %d more", len(rows)-limit)))
}

// Table lines up rows as kubectl does.
func (s Style) Table(indent string, rows [][]Cell) string {
	var text, trimmed strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		painted := make([]string, len(row))
		for i, cell := range row {
			if !cell.prose {
				painted[i] = s.Paint(cell.Colour, cell.Text)
			}
		}
		fmt.Fprintln(columns, indent+strings.Join(painted, "\t"))
	}
	columns.Flush()
	for i, line := range strings.Split(text.String(), "\n")[:len(rows)] {
		if last := len(rows[i]) - 1; last >= 0 && rows[i][last].prose && rows[i][last].Text != "" {
			line = s.continued(line, utf8.RuneCountInString(line)-last*len(s.Paint(Plain, "")), rows[i][last].Text)
		}
		trimmed.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return trimmed.String()
}
