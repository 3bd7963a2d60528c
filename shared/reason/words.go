package reason

import (
	"strings"

	"github.com/muster-scheduler/muster/events"
)

// Number is an amount as Kubernetes writes it, except that 5000 GPUs are not "5k".
func Number(amount events.Amount) string {
	return strings.Replace(amount.Quantity().String(), "k", "000", 1)
}
