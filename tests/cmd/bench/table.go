package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/muster-scheduler/muster/tests/gangcheck"
)

type row struct {
	load, scheduler string
	result          gangcheck.Result
	failed          bool
}

type column struct {
	title    string
	decimals int
	figure   func(gangcheck.Result) float64 // zero when it was not measured
}

var columns = []column{
	{"median wait, ms", 1, func(r gangcheck.Result) float64 { return r.MedianWait }},
	{"p95 wait, ms", 1, func(r gangcheck.Result) float64 { return r.TailWait }},
	{"worst wait, ms", 1, func(r gangcheck.Result) float64 { return r.WorstWait }},
	{"pods/s", 0, func(r gangcheck.Result) float64 { return r.Rate }},
	{"last launcher, s", 1, func(r gangcheck.Result) float64 { return r.LastRelease }},
	{"writes/pod", 2, func(r gangcheck.Result) float64 { return r.WritesPerPod }},
	{"CPU, s", 2, func(r gangcheck.Result) float64 { return r.CPU }},
	{"peak MiB", 0, func(r gangcheck.Result) float64 { return r.PeakMemory }},
}

func printTable(out io.Writer, rows []row) error {
	lines := []string{"load\tscheduler"}
	for _, c := range columns {
		lines[0] += "\t" + c.title
	}
	for _, r := range rows {
		lines = append(lines, strings.Join(r.cells(peerResult(rows, r)), "\t"))
	}
	lines = append(lines, "", "In brackets: the figure divided by "+peer+"'s, or "+jobsPeer+"'s, on the same load.")
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	if _, err := fmt.Fprintln(table, strings.Join(lines, "\n")); err != nil {
		return err
	}
	return table.Flush()
}

func (r row) isPeer() bool { return r.scheduler == peer || r.scheduler == jobsPeer }

// peerResult returns what a row is compared with, or zeros if there is nothing.
func peerResult(rows []row, r row) gangcheck.Result {
	i := slices.IndexFunc(rows, func(other row) bool {
		return other.load == r.load && other.isPeer() && !other.failed
	})
	if i < 0 || r.isPeer() {
		return gangcheck.Result{}
	}
	return rows[i].result
}

func (r row) cells(reference gangcheck.Result) []string {
	cells := []string{r.load, r.scheduler}
	for _, c := range columns {
		figure, peerFigure := c.figure(r.result), c.figure(reference)
		cell := strconv.FormatFloat(figure, 'f', c.decimals, 64)
		switch {
		case r.failed:
			cell = "failed"
		case figure == 0:
			cell = "-"
		case peerFigure != 0:
			cell += fmt.Sprintf(" (%.2fx)", figure/peerFigure)
		}
		cells = append(cells, cell)
	}
	return cells
}
