package quota

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// NodeKind is all that a limit knows of a node. The zero value is that of a node that does not exist.
type NodeKind struct {
	Group  string
	Access Access
}

// Access says who can be expected to get onto a node.
type Access int

// The degrees of access.
const (
	// OutOfService nodes are cordoned, or have a taint by which Kubernetes or an autoscaler marks their condition.
	OutOfService Access = iota
	// Tainted nodes have another taint. One that is named for a resource of the node does not count, since the pods that ask for that tolerate it.
	Tainted
	Untainted
)

// KindOf returns the kind of a node, which may be nil.
func KindOf(node *events.Node) NodeKind {
	if node == nil {
		return NodeKind{}
	}
	kind := NodeKind{Group: node.Labels[events.NodeGroupLabel], Access: Untainted}
	if node.Cordoned {
		kind.Access = OutOfService
	}
	for _, taint := range node.Taints {
		switch {
		case taint.Effect == corev1.TaintEffectPreferNoSchedule || node.Allocatable.Get(corev1.ResourceName(taint.Key)) > 0:
		case strings.HasPrefix(taint.Key, "node.kubernetes.io/") || taint.Key == "ToBeDeletedByClusterAutoscaler" || taint.Key == "karpenter.sh/disrupted":
			kind.Access = OutOfService
		default:
			kind.Access = min(kind.Access, Tainted)
		}
	}
	return kind
}

// Scope is the nodes that a ceiling covers. Nil stands for all.
type Scope cluster.Set[NodeKind]

// Has reports whether the nodes of a kind are covered.
func (s Scope) Has(kind NodeKind) bool { return s == nil || cluster.Set[NodeKind](s).Has(kind) }
