package cluster

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// Defaults tells when the objects from which admission fills in a pod have changed.
type Defaults struct {
	state *State
	// digests has those of each namespace's objects, in order, and the cluster's under no name. It is nil until it is needed.
	digests map[string][]string
}

// NewDefaults is for a shell, which must show it every change.
func NewDefaults(state *State) *Defaults { return &Defaults{state: state} }

// Observe reports whether any has changed.
func (d *Defaults) Observe(changes *Changes) (changed bool) {
	for _, edit := range changes.Edits {
		switch edit.Either().(type) {
		case *events.LimitRange, *events.RuntimeClass:
			d.digests, changed = nil, true
		}
	}
	return changed
}

// Digest changes when those that bear on a namespace do.
func (d *Defaults) Digest(namespace string) string {
	if d.digests == nil {
		d.digests = map[string][]string{}
		for limits := range All[*events.LimitRange](d.state) {
			d.digests[limits.Namespace] = append(d.digests[limits.Namespace], limits.Digest)
		}
		for class := range All[*events.RuntimeClass](d.state) {
			d.digests[""] = append(d.digests[""], class.Name+" "+class.Digest)
		}
		for _, digests := range d.digests {
			slices.Sort(digests)
		}
	}
	return events.Digest(slices.Concat(d.digests[""], d.digests[namespace])...)
}
