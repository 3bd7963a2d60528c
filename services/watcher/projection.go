package watcher

import (
	"log/slog"

	"github.com/cespare/xxhash/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
)

// projection is an object's fact, or nil, and the digest by which the outbox tells whether it has changed.
type projection struct {
	fact   events.Fact
	digest uint64
}

// measure encodes a fact once, for both its digest and its size.
func measure(fact events.Fact) (p projection, size int) {
	if fact == nil {
		return projection{}, 0
	}
	encoded := events.JSON(fact)
	return projection{fact, xxhash.Sum64(encoded)}, len(encoded)
}

// projectionOf keeps to maxFactBytes.
func (k kind) projectionOf(object metav1.Object) projection {
	p, size := measure(k.project(object))
	if size > maxFactBytes && dropStatus(p.fact) {
		p, size = measure(p.fact)
	}
	if size > maxFactBytes {
		slog.Warn("An object has "+tooLarge+", and is not used", "subject", k.subject, "namespace", object.GetNamespace(), "name", object.GetName())
		p, _ = measure(abridge(p.fact))
	}
	return p
}
