package shadow

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Kind is a way in which Muster would have decided otherwise.
type Kind string

// The kinds of difference.
const (
	WouldWait  Kind = "would-wait"  // the gang was started, and Muster would have kept it waiting
	WouldBind  Kind = "would-bind"  // pods wait that Muster would have bound
	WouldAdmit Kind = "would-admit" // a group with no pods yet is Pending, and Muster would have admitted it
	OtherNodes Kind = "other-nodes" // both start the gang
)

// Difference is one line of the report.
type Difference struct {
	At   time.Time
	Kind Kind
	Gang types.NamespacedName
	Text string
}

func (d Difference) String() string {
	return fmt.Sprintf("%s %s %s: %s", d.At.Format(time.RFC3339), d.Kind, d.Gang, d.Text)
}

// Summary counts gangs.
type Summary struct {
	// Same counts those that Muster would have started on the same nodes.
	Same int
	// Missed counts those that were being bound before Muster had seen all of them.
	Missed      int
	Differences map[Kind]int
}

func (s Summary) String() string {
	var counts []string
	for _, kind := range []Kind{OtherNodes, WouldWait, WouldBind, WouldAdmit} {
		counts = append(counts, fmt.Sprintf("%d %s", s.Differences[kind], kind))
	}
	return fmt.Sprintf("Summary: %d same, %s, %d seen too late to compare.", s.Same, strings.Join(counts, ", "), s.Missed)
}
