package options

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/muster-scheduler/muster/events"
)

// SchedulerNames is the value of --scheduler-name, which may be repeated and may be a list.
type SchedulerNames []string

func (n *SchedulerNames) String() string { return strings.Join(*n, ",") }

// Type implements pflag.Value.
func (*SchedulerNames) Type() string { return "names" }

// Set adds names. It refuses one that no pod could have.
func (n *SchedulerNames) Set(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		switch {
		case name == "" || name == events.SchedulerName || slices.Contains(*n, name):
		case name == events.StandInScheduler:
			return errors.New(name + " is the name of the stand-ins for autoscalers, which must never be placed")
		case len(validation.IsDNS1123Subdomain(name)) > 0:
			return fmt.Errorf("no pod can name the scheduler %q: it must be a lower-case DNS name", name)
		default:
			*n = append(*n, name)
		}
	}
	return nil
}
