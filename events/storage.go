package events

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// PlacementAnnotation is set on a claim together with its selected node, to the
// Stamp of the placement. A provisioner that cannot use the node takes only the node off.
const PlacementAnnotation = "muster.sh/placement"

// VolumeClaim is a PersistentVolumeClaim.
type VolumeClaim struct {
	Object
	// Owner is the controller, which for an ephemeral claim must be the pod.
	Owner types.UID `json:"owner,omitempty"`
	// Spec has only the fields by which a volume is chosen.
	Spec  corev1.PersistentVolumeClaimSpec `json:"spec"`
	Bound bool                             `json:"bound,omitempty"`
	// Unusable says why no new pod may use the claim.
	Unusable string `json:"unusable,omitempty"`
	// SelectedNode is the node for which a volume is being provisioned.
	SelectedNode string `json:"selectedNode,omitempty"`
	// Rejected is the Stamp of a placement whose node the provisioner gave back.
	Rejected string `json:"rejected,omitempty"`
}

// Volume is a PersistentVolume.
type Volume struct {
	Object
	Labels map[string]string `json:"labels,omitempty"`
	// Spec has no source, which may name secrets; Driver and Handle identify one that is attached through CSI.
	Spec      corev1.PersistentVolumeSpec `json:"spec"`
	Driver    string                      `json:"driver,omitempty"`
	Handle    string                      `json:"handle,omitempty"`
	Available bool                        `json:"available,omitempty"`
	// Unusable says why no new pod may use the volume.
	Unusable string `json:"unusable,omitempty"`
}

// StorageClass is a Kubernetes StorageClass.
type StorageClass struct {
	Object
	// Driver is empty for a class that provisions nothing.
	Driver           string                        `json:"driver,omitempty"`
	WaitsForConsumer bool                          `json:"waitsForConsumer,omitempty"`
	Topologies       []corev1.TopologySelectorTerm `json:"topologies,omitempty"`
	// Unusable says why no claim of the class can be given a volume.
	Unusable string `json:"unusable,omitempty"`
}

// CSIDriver is a storage driver's demands on the scheduler.
type CSIDriver struct {
	Object
	// TracksCapacity is set if the driver provisions only where a StorageCapacity says that it can.
	TracksCapacity bool `json:"tracksCapacity,omitempty"`
	// MustBeOnNode keeps its volumes off nodes that do not list it.
	MustBeOnNode bool `json:"mustBeOnNode,omitempty"`
}

// CSINode lists a node's storage drivers, each with the number of volumes that it can attach, or null for no limit.
type CSINode struct {
	Object
	Drivers map[string]*int32 `json:"drivers,omitempty"`
	// Full is set if the limits are not known, so that nothing more may be attached.
	Full bool `json:"full,omitempty"`
}

// StorageCapacity is a CSIStorageCapacity.
type StorageCapacity struct {
	Object
	Class string                `json:"class"`
	Nodes *metav1.LabelSelector `json:"nodes,omitempty"`
	// Largest is the size in bytes of the largest volume that can be made.
	Largest int64 `json:"largest"`
}

// Attachment is a VolumeAttachment. It counts against the node's limit even after the pod has gone.
type Attachment struct {
	Object
	Node   string `json:"node"`
	Volume string `json:"volume"`
}

func (*VolumeClaim) Subject() string     { return "muster.watcher.volumeclaim" }
func (*Volume) Subject() string          { return "muster.watcher.volume" }
func (*StorageClass) Subject() string    { return "muster.watcher.storageclass" }
func (*CSIDriver) Subject() string       { return "muster.watcher.csidriver" }
func (*CSINode) Subject() string         { return "muster.watcher.csinode" }
func (*StorageCapacity) Subject() string { return "muster.watcher.storagecapacity" }
func (*Attachment) Subject() string      { return "muster.watcher.attachment" }
