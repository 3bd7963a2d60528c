package main

import (
	"fmt"
	"os"
	"time"
)

// style is an ANSI graphic rendition.
type style int

const (
	bold    style = 1
	faint   style = 2
	green   style = 32
	yellow  style = 33
	magenta style = 35
	cyan    style = 36
)

// paint leaves the text plain unless a person is watching who has not asked for that.
func (s style) paint(text string) string {
	out, err := os.Stdout.Stat()
	if err != nil || out.Mode()&os.ModeCharDevice == 0 || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", s, text)
}

func heading(format string, args ...any) {
	fmt.Printf("\n%s\n", bold.paint(fmt.Sprintf(format, args...)))
}

// timeline prints what happens to the jobs, a line at a time.
type timeline struct{ began time.Time }

func (t timeline) print(j *job, milestone, detail string) {
	fmt.Printf("  %s  %s  %-17s  %s\n",
		faint.paint(fmt.Sprintf("%5.2fs", time.Since(t.began).Seconds())),
		j.color.paint(fmt.Sprintf("%-20s", j.kind+" "+j.name)), milestone, faint.paint(detail))
}
