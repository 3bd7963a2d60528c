package volumes

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// disk identifies a volume for a node's attach limit. It counts once, however many pods use it.
type disk struct{ driver, handle string }

func (s *Store) diskOfVolume(name string) (disk, bool) {
	if volume := cluster.Get[*events.Volume](s.state, "", name); volume != nil {
		return disk{volume.Driver, volume.Handle}, true
	}
	return disk{}, false
}

// diskOf returns the disk of a claim. A claim that has no volume yet counts as one disk of its StorageClass's driver.
func (s *Store) diskOf(key types.NamespacedName) disk {
	claim := cluster.Get[*events.VolumeClaim](s.state, key.Namespace, key.Name)
	if claim == nil {
		return disk{}
	}
	if d, exists := s.diskOfVolume(claim.Spec.VolumeName); exists {
		return d
	}
	if chosen := s.assumed[claim.UID]; chosen != nil && chosen.volume != "" {
		d, _ := s.diskOfVolume(chosen.volume)
		return d
	}
	if class := cluster.Get[*events.StorageClass](s.state, "", ptr.Deref(claim.Spec.StorageClassName, "")); class != nil {
		return disk{class.Driver, "claim " + key.String()}
	}
	return disk{}
}

func (s *Store) overAttachLimit(c *Claims, node string) *events.Obstacle {
	csi := ptr.Deref(cluster.Get[*events.CSINode](s.state, "", node), events.CSINode{})
	var attached, unused cluster.Index[string, string]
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
			attached, unused = s.attachedTo(node)
		}
		if !attached[d.driver].Has(d.handle) && len(attached[d.driver])+len(unused[d.driver]) >= int(*limit) {
			return &events.Obstacle{Constraint: events.AttachLimit, Name: d.driver}
		}
		attached.Add(d.driver, d.handle)
	}
	return nil
}

// attachedTo returns volume handles by driver: those that the node's pods use, and those that are still attached
// though no pod uses them. As in kube-scheduler, an unused one counts a second time for a new pod that wants it.
func (s *Store) attachedTo(node string) (attached, unused cluster.Index[string, string]) {
	attached, unused = cluster.Index[string, string]{}, cluster.Index[string, string]{}
	for pod := range s.byNode[node] {
		for _, claim := range s.uses[pod].claims {
			d := s.diskOf(claim)
			attached.Add(d.driver, d.handle)
		}
	}
	for attachment := range s.attachments[node] {
		if d, _ := s.diskOfVolume(attachment.Volume); !attached[d.driver].Has(d.handle) {
			unused.Add(d.driver, d.handle)
		}
	}
	return attached, unused
}
