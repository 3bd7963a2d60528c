package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A container's exit code says which signal ended it.
const (
	terminatedCode = 128 + 15
	killedCode     = 128 + 9
)

// ending is why a pod was told to stop, in a real kubelet's words. A deleted pod is given none.
type ending struct {
	reason, message string
	disruption      bool // the pod gets the DisruptionTarget condition
	abrupt          bool // it gets no grace period
	began           time.Time
}

// endingOf returns nil for a pod that may go on.
func endingOf(v visit) *ending {
	e := &ending{began: time.Now()}
	switch {
	case v.state == ShuttingDown:
		e.reason, e.message, e.disruption = "Terminated", "Pod was terminated in response to imminent node shutdown.", true
	case v.script.evict == ForPressure:
		e.reason, e.message, e.disruption, e.abrupt = "Evicted", "The node was low on resource: memory. ", true, true
	case v.script.evict == ForOwnLimit:
		limit := v.pod.Spec.Containers[0].Resources.Limits.StorageEphemeral()
		e.reason, e.message, e.abrupt = "Evicted", "Pod ephemeral local storage usage exceeds the total limit of containers "+limit.String()+". ", true
	case v.pod.DeletionTimestamp == nil:
		return nil
	}
	return e
}

// lasts returns how long the containers take to end, and how they do. One that outstays its grace period
// is killed, unless it never stops: that is a process stuck in a driver.
func (e *ending) lasts(v visit) (length time.Duration, exitCode int32) {
	seconds := ptr.Deref(v.pod.DeletionGracePeriodSeconds, ptr.Deref(v.pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
	switch grace := time.Duration(seconds) * time.Second; {
	case v.script.stopAfter == never:
		return never, 0
	case e.abrupt:
		return 0, killedCode
	case v.script.stopAfter > grace:
		return grace, killedCode
	default:
		return v.script.stopAfter, terminatedCode
	}
}
