package screen

import (
	"strings"
	"unicode/utf8"
)

const (
	// leastColumn is the narrowest column that sentences are wrapped in. With less, they go below their row, after hangingIndent.
	leastColumn   = 40
	hangingIndent = 4
)

// Prose is a cell of sentences, which must be the last of its row. A terminal gets it in lines that fit, and a pipe in one.
func Prose(text string) Cell { return Cell{Text: text, Colour: Plain, prose: true} }

// continued returns the start of a row, which takes so many columns, with its prose.
func (s Style) continued(start string, taken int, prose string) string {
	if prose = Clean(prose); s.Width == 0 || taken+utf8.RuneCountInString(prose) <= s.Width {
		return start + prose
	}
	if s.Width-taken < leastColumn {
		start, taken = strings.TrimRight(start, " ")+"\n"+strings.Repeat(" ", hangingIndent), hangingIndent
	}
	return start + strings.Join(wrap(prose, s.Width-taken), "\n"+strings.Repeat(" ", taken))
}

// wrap breaks text between words. One that is longer than the width has a line to itself.
func wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
