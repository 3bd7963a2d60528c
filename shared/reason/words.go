package reason

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/muster-scheduler/muster/events"
)

// Number is an amount as Kubernetes writes it, except that 5000 GPUs are not "5k".
func Number(amount events.Amount) string {
	return strings.Replace(amount.Quantity().String(), "k", "000", 1)
}

const maxAmounts = 6

// Amounts lists resources as reasons do.
func Amounts(resources events.Resources) string {
	var parts []string
	for _, amount := range resources[:min(len(resources), maxAmounts)] {
		parts = append(parts, fmt.Sprintf("%s %s", Number(amount), amount.Name))
	}
	if more := len(resources) - maxAmounts; more > 0 {
		return strings.Join(parts, ", ") + " and " + Count(more, "more resource")
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

// Count gives a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Clip cuts text to at most limit bytes, at a character boundary.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}
