package main

import (
	"fmt"
	"os"
	"time"

	"github.com/muster-scheduler/muster/internal/screen"
)

const magenta screen.Colour = "35"

var paint = screen.StyleOf(os.Stdout).Paint

func heading(format string, args ...any) {
	fmt.Printf("\n%s\n", paint(screen.Bold, fmt.Sprintf(format, args...)))
}

// timeline prints what happens to the jobs, a line at a time.
type timeline struct{ began time.Time }

func (t timeline) print(j *job, milestone, detail string) {
	fmt.Printf("  %s  %s  %-17s  %s\n",
		paint(screen.Faint, fmt.Sprintf("%5.2fs", time.Since(t.began).Seconds())),
		paint(j.colour, fmt.Sprintf("%-20s", j.kind+" "+j.name)), milestone, paint(screen.Faint, detail))
}
