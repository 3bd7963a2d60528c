package chaos

import (
	"fmt"
	"maps"
	"slices"
	"text/tabwriter"
	"time"
)

func (r *run) printSummary() error {
	table := tabwriter.NewWriter(r.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nFAULT\tTIMES\tA NEW JOB RAN AFTER\tAT WORST")
	faults := 0
	for _, name := range slices.Sorted(maps.Keys(r.recoveries)) {
		times := slices.Sorted(slices.Values(r.recoveries[name]))
		fmt.Fprintf(table, "%s\t%d\t%.1fs\t%.1fs\n", name, len(times), times[len(times)/2].Seconds(), times[len(times)-1].Seconds())
		faults += len(times)
	}
	fmt.Fprintf(table, "\n%d faults, and %d of %d jobs completed. The longest that a gang was partly bound was %s.\n",
		faults, r.workload.completed.Load(), r.Jobs, r.checker.longestPartial().Round(100*time.Millisecond))
	return table.Flush()
}
