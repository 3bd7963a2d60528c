package reason

import (
	"fmt"

	"github.com/muster-scheduler/muster/events"
)

func stranded(why *events.Reason) string {
	text := fmt.Sprintf("Pod %s cannot finish terminating, because its node %s is unreachable.", why.Name, why.Detail)
	if why.Need > 1 {
		text += fmt.Sprintf(" The gang has %d such pods.", why.Need)
	}
	if why.Cause == events.NodeLost {
		return text + " Muster replaces it soon after its grace period, unless a finalizer keeps it."
	}
	return text + " If the machine is off, delete the Node or taint it node.kubernetes.io/out-of-service:NoExecute, or delete the pod with --force."
}
