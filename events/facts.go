package events

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"
)

// Fact is an event that describes one Kubernetes object.
type Fact interface {
	Event
	Identity() Object
}

// Object identifies what an event is about.
type Object struct {
	UID       types.UID `json:"uid"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
}

// Identity returns o, for the facts that embed it.
func (o Object) Identity() Object { return o }

// Key is the object's namespace and name.
func (o Object) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
}

// Gone says that an object was deleted, or no longer matters to any decision.
type Gone struct {
	UID types.UID `json:"uid"`
}

// Node is a node, without what runs on it.
type Node struct {
	Object
	Labels      map[string]string `json:"labels,omitempty"`
	Taints      []corev1.Taint    `json:"taints,omitempty"`
	Cordoned    bool              `json:"cordoned,omitempty"`
	Allocatable Resources         `json:"allocatable,omitempty"`
	// Features are those that the kubelet declares.
	Features []string `json:"features,omitempty"`
	// Unreachable is set while the kubelet is silent. SilentSince is when Kubernetes noticed, if it says.
	Unreachable bool      `json:"unreachable,omitempty"`
	SilentSince time.Time `json:"silentSince,omitzero"`
	// Conditions are the types of those that are True or, where the type ends in Ready, False.
	Conditions []string `json:"conditions,omitempty"`
	// Degraded is set if a device plugin offers fewer devices than it has.
	Degraded bool `json:"degraded,omitempty"`
	// Cleared is its ClearAnnotation.
	Cleared string `json:"cleared,omitempty"`
	// Standing is set only by the fold, from the node's Suspicion.
	Standing Standing `json:"-"`
}

// Standing is how a Suspicion bears on where pods go.
type Standing struct {
	// AvoidedFor keeps new pods off the node, and TriedLast sends them there only if no other will do.
	AvoidedFor NodeFault
	TriedLast  bool
	// Recovered is set if its last fault was seen to end.
	Recovered bool
}

// Namespace is a Kubernetes Namespace.
type Namespace struct {
	Object
	Labels map[string]string `json:"labels,omitempty"`
	// Queue is that of its automatic groups whose pods name none.
	Queue string `json:"queue,omitempty"`
}

// HyperNode is a Volcano HyperNode: one domain of the network.
type HyperNode struct {
	Object
	Spec topology.HyperNodeSpec `json:"spec"`
	// Fault names the first member that cannot be used, and is missing from Spec. If it is Unreadable, all of Spec is, and it counts as missing.
	Fault      string `json:"fault,omitempty"`
	Unreadable bool   `json:"unreadable,omitempty"`
}

// PodGroup is a Volcano PodGroup.
type PodGroup struct {
	Object
	// Generation also counts writes to the status, which is no subresource of a PodGroup.
	Generation    int64                           `json:"generation"`
	Created       time.Time                       `json:"created"`
	Owner         *Owner                          `json:"owner,omitempty"`
	Queue         string                          `json:"queue"`
	PriorityClass string                          `json:"priorityClass,omitempty"`
	MinMember     int                             `json:"minMember"`
	MinTaskMember map[string]int                  `json:"minTaskMember,omitempty"`
	MinResources  Resources                       `json:"minResources,omitempty"`
	Topology      TaskTopology                    `json:"taskTopology,omitzero"`
	Network       *scheduling.NetworkTopologySpec `json:"networkTopology,omitempty"`
	Subgroups     []scheduling.SubGroupPolicySpec `json:"subGroupPolicy,omitempty"`
	// TopologyKey is a node label of which all members must share one value.
	TopologyKey string `json:"topologyKey,omitempty"`
	// Priority, if set, was taken from the class when the group was made, and outlasts it.
	Priority      *int32 `json:"priority,omitempty"`
	NeverPreempts bool   `json:"neverPreempts,omitempty"`
	// Protected is set if none of its pods may be evicted, and Indivisible if they may only all go together.
	Protected   bool `json:"protected,omitempty"`
	Indivisible bool `json:"indivisible,omitempty"`
	// MadeFrom is its MadeFromAnnotation.
	MadeFrom string `json:"madeFrom,omitempty"`
	// Unsupported names a field in use that Muster does not implement.
	Unsupported string `json:"unsupported,omitempty"`
	// Fault names a value of the spec that cannot be used, and is missing from the fields above.
	Fault  string                    `json:"fault,omitempty"`
	Status scheduling.PodGroupStatus `json:"status,omitzero"`
	// StatusUnreadable is set if Status lacks a value that could not be read. It is then written anew.
	StatusUnreadable bool `json:"statusUnreadable,omitempty"`
}

// Owner is the controller of an object, in the same namespace.
type Owner struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Name       string    `json:"name"`
	UID        types.UID `json:"uid"`
}

// Ends reports whether the owner, which may be nil, is a job of any kind: one that ends, and takes its pods with it.
func (o *Owner) Ends() bool {
	return o != nil && (strings.HasSuffix(o.Kind, "Job") || o.Kind == "JobSet" || o.Kind == "SparkApplication" || o.Kind == "Workflow")
}

// The annotations of a PodGroup that make its TaskTopology.
const (
	AffinityAnnotation     = "volcano.sh/task-topology-affinity"
	AntiAffinityAnnotation = "volcano.sh/task-topology-anti-affinity"
	TaskOrderAnnotation    = "volcano.sh/task-topology-task-order"

	// MaxTopologyBytes limits each of them. A longer one is recorded cut, but still too long.
	MaxTopologyBytes = 4096
)

// TaskTopology holds the task-topology annotations as the user wrote them.
type TaskTopology struct {
	Affinity     string `json:"affinity,omitempty"`
	AntiAffinity string `json:"antiAffinity,omitempty"`
	Order        string `json:"order,omitempty"`
}

// OwnPriorityClass is that of Muster's own pods. It gives a gang no priority.
const OwnPriorityClass = "muster-critical"

// PriorityClass is a Kubernetes PriorityClass.
type PriorityClass struct {
	Object
	Value         int32 `json:"value"`
	NeverPreempts bool  `json:"neverPreempts,omitempty"`
	// Default is set if the class is given to new pods that name none.
	Default bool `json:"default,omitempty"`
}

// DisruptionBudget is a PodDisruptionBudget.
type DisruptionBudget struct {
	Object
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Allowed is how many of its pods may be evicted now.
	Allowed int `json:"allowed"`
	// AllowsAll is set if its spec lets every pod go.
	AllowsAll bool `json:"allowsAll,omitempty"`
	// AllowsUnready is set if pods that are not Ready may be evicted whatever is Allowed.
	AllowsUnready bool `json:"allowsUnready,omitempty"`
}

// MPIJob is a Kubeflow MPIJob of version v2beta1.
type MPIJob struct {
	Object
	Generation int64 `json:"generation"`
	// Gated is set under launcherCreationPolicy WaitForWorkersReady.
	Gated bool `json:"gated,omitempty"`
	// Active is unset for a job that is suspended, finished or being deleted.
	Active  bool `json:"active,omitempty"`
	Workers int  `json:"workers"`
	// Launcher is what a gated job's launcher pod will be like.
	Launcher Template `json:"launcher,omitzero"`
	Job      *Job     `json:"job,omitempty"`
}

// SyncedAnnotation is set by the gate's webhook on a launcher Job that it holds:
// the generation of the MPIJob for which the operator last tried to start it.
const SyncedAnnotation = "muster.sh/synced-generation"

// PassedLabel is on a launcher pod that the gate has let through. On the template of a
// launcher Job it means that no pod needs checking, because only the gate can start the Job.
const PassedLabel = "muster.sh/passed-gate"

// Launcher is the batch Job that runs an MPIJob's launcher.
type Launcher struct {
	Object
	MPIJob           types.UID `json:"mpiJob"`
	Suspended        bool      `json:"suspended,omitempty"`
	Finished         bool      `json:"finished,omitempty"`
	SyncedGeneration int64     `json:"syncedGeneration,omitempty"`
	// Slipped is set if it has no pod, and another than the gate has lifted its suspension.
	Slipped bool `json:"slipped,omitempty"`
	// Ungated is set if it has a pod all the same.
	Ungated bool `json:"ungated,omitempty"`
	// Failures counts its failed pods, and Failure is set if it has finished without success.
	Failures int      `json:"failures,omitempty"`
	Failure  *Failure `json:"failure,omitempty"`
}

// Failure is why a batch Job failed, in the words of its condition.
type Failure struct {
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// PodGroupAPI is the definition of a PodGroup resource in an API group that Muster does not read.
type PodGroupAPI struct {
	Object
	Group string `json:"group"`
}

func (*Gone) Subject() string             { return "muster.watcher.gone" }
func (*Node) Subject() string             { return "muster.watcher.node" }
func (*Namespace) Subject() string        { return "muster.watcher.namespace" }
func (*HyperNode) Subject() string        { return "muster.watcher.hypernode" }
func (*DisruptionBudget) Subject() string { return "muster.watcher.disruptionbudget" }
func (*PriorityClass) Subject() string    { return "muster.watcher.priorityclass" }
func (*MPIJob) Subject() string           { return "muster.watcher.mpijob" }
func (*Launcher) Subject() string         { return "muster.watcher.launcher" }
func (*PodGroupAPI) Subject() string      { return "muster.watcher.podgroupapi" }
