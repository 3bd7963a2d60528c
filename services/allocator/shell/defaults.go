package shell

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// defaults tells when the objects from which admission fills in a pod have changed.
type defaults struct {
	state *cluster.State
	// digests has those of each namespace's objects, in order, and the cluster's under no name. It is nil until it is needed.
	digests map[string][]string
}

// observe reports whether any has changed.
func (d *defaults) observe(changes *cluster.Changes) (changed bool) {
	for _, edit := range changes.Edits {
		switch edit.Either().(type) {
		case *events.LimitRange, *events.RuntimeClass:
			d.digests, changed = nil, true
		}
	}
	return changed
}

func (d *defaults) digest(namespace string) string {
	if d.digests == nil {
		d.digests = map[string][]string{}
		for limits := range cluster.All[*events.LimitRange](d.state) {
			d.digests[limits.Namespace] = append(d.digests[limits.Namespace], limits.Digest)
		}
		for class := range cluster.All[*events.RuntimeClass](d.state) {
			d.digests[""] = append(d.digests[""], class.Name+" "+class.Digest)
		}
		for _, digests := range d.digests {
			slices.Sort(digests)
		}
	}
	return events.Digest(slices.Concat(d.digests[""], d.digests[namespace])...)
}
