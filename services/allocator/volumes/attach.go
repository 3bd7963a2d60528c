package volumes

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// disk is what counts against a node's attach limit: once, however many pods use it.
type disk struct{ driver, handle string }

func (s *Store) diskOfVolume(name string) (disk, bool) {
	if volume := cluster.Get[*events.Volume](s.state, "", name); volume != nil {
		return disk{volume.Driver, volume.Handle}, true
	}
	return disk{}, false
}

// diskOf counts a claim that has no volume yet against its class's driver.
func (s *Store) diskOf(key types.NamespacedName) disk {
	claim := cluster.Get[*events.VolumeClaim](s.state, key.Namespace, key.Name)
	if claim == nil {
		return disk{}
	}
	if d, exists := s.diskOfVolume(claim.Spec.VolumeName); exists {
		return d
	}
	if how := s.choices[claim.UID]; how != nil && how.volume != "" {
		d, _ := s.diskOfVolume(how.volume)
		return d
	}
	if class := cluster.Get[*events.StorageClass](s.state, "", ptr.Deref(claim.Spec.StorageClassName, "")); class != nil {
		return disk{class.Driver, "claim " + key.String()}
	}
	return disk{}
}

func (s *Store) overAttachLimit(c *Claims, node string) *events.Obstacle {
	csi := ptr.Deref(cluster.Get[*events.CSINode](s.state, "", node), events.CSINode{})
	var attached, lingering cluster.Index[string, string]
	for _, ref := range c.refs {
		d := s.diskOf(types.NamespacedName{Namespace: c.namespace, Name: ref.Name})
		if csi.Full && d.driver != "" {
			return &events.Obstacle{Constraint: events.AttachLimit, Name: d.driver}
		}
		limit, installed := csi.Drivers[d.driver]
		if driver := cluster.Get[*events.CSIDriver](s.state, "", d.driver); !installed && driver != nil && driver.MustBeOnNode {
			return &events.Obstacle{Constraint: events.NoDriver, Name: d.driver}
		}
		if limit == nil {
			continue
		}
		if attached == nil {
			attached, lingering = s.attachedTo(node)
		}
		if !attached[d.driver].Has(d.handle) && len(attached[d.driver])+len(lingering[d.driver]) >= int(*limit) {
			return &events.Obstacle{Constraint: events.AttachLimit, Name: d.driver}
		}
		attached.Add(d.driver, d.handle)
	}
	return nil
}

// attachedTo returns, by driver, the handles of the volumes that a node's pods use, and of those that are
// attached for no pod. As in Kubernetes, one of the latter counts again for a pod that comes to use it.
func (s *Store) attachedTo(node string) (attached, lingering cluster.Index[string, string]) {
	attached, lingering = cluster.Index[string, string]{}, cluster.Index[string, string]{}
	for pod := range s.byNode[node] {
		for _, claim := range s.uses[pod].claims {
			d := s.diskOf(claim)
			attached.Add(d.driver, d.handle)
		}
	}
	for attachment := range s.attachments[node] {
		if d, _ := s.diskOfVolume(attachment.Volume); !attached[d.driver].Has(d.handle) {
			lingering.Add(d.driver, d.handle)
		}
	}
	return attached, lingering
}
