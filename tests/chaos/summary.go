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
		times := r.recoveries[name]
		fmt.Fprintf(table, "%s\t%d\t%s\n", name, len(times), medianAndWorst(times))
		faults += len(times)
	}
	fmt.Fprintln(table, "\nFAULT OF A NODE\tTIMES\tTHE GANG WAS WHOLE AFTER\tAT WORST\tFROM THE LOSS OF ITS POD\tAT WORST")
	for _, name := range slices.Sorted(maps.Keys(r.repairs)) {
		var sinceFault, sinceLoss []time.Duration
		for _, took := range r.repairs[name] {
			sinceFault, sinceLoss = append(sinceFault, took.whole.Sub(took.struck)), append(sinceLoss, took.whole.Sub(took.lost))
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", name, len(sinceFault), medianAndWorst(sinceFault), medianAndWorst(sinceLoss))
		faults += len(sinceFault)
	}
	fmt.Fprintf(table, "\n%d faults, and %d of %d jobs completed. The longest that a gang was partly bound was %s.\n",
		faults, r.workload.completed.Load(), r.Jobs, r.checker.longestPartial().Round(100*time.Millisecond))
	return table.Flush()
}

func medianAndWorst(times []time.Duration) string {
	slices.Sort(times)
	return fmt.Sprintf("%.1fs\t%.1fs", times[len(times)/2].Seconds(), times[len(times)-1].Seconds())
}
