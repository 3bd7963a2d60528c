package reason

import (
	"strings"

	"github.com/muster-scheduler/muster/events"
)

// Amounts lists resources as reasons do.
func Amounts(resources events.Resources) string { return amounts(resources) }

// Count gives a number with its noun.
func Count(n int, noun string) string { return count(n, noun) }

// Number is an amount as Kubernetes writes it, except that 5000 GPUs are not "5k".
func Number(amount events.Amount) string {
	return strings.Replace(amount.Quantity().String(), "k", "000", 1)
}
