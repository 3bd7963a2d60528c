package allocator

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxRefusedHolds is after how many refusals in a row a gang no longer has room held while it backs off.
const maxRefusedHolds = 3

// whyRefused keeps back a gang whose pods kubelets keep refusing.
func (a *allocator) whyRefused(t *turn) *events.Reason {
	refused := a.restraints.Of(t.gang).Refused
	if !a.state.Now.Before(refused.Until) || t.gang.Tally[cluster.Waiting] == 0 {
		return nil
	}
	a.queue.AwaitTime(t.gang, refused.Until)
	return &events.Reason{Cause: events.KubeletRefused, Name: refused.Node, Detail: refused.Message, Spare: t.gang.Started()}
}

// keepsBeingRefused reports whether room that is held for a gang's replacements would only be kept from others.
func (a *allocator) keepsBeingRefused(t *turn) bool {
	refused := a.restraints.Of(t.gang).Refused
	return refused.Times > maxRefusedHolds && a.state.Now.Before(refused.Until)
}
