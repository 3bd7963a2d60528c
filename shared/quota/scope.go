package quota

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// NodeKind is all that a limit knows of a node. The zero value is that of a node that does not exist.
type NodeKind struct {
	Group  string
	Access Access
	// Taints spells out the LastingTaints of a node that is Tainted.
	Taints string
	// InService is unset if it is cordoned, or has a taint by which Kubernetes or an autoscaler marks its condition.
	InService bool
}

// Access says who can be expected to get onto a node while it is in service.
type Access int

// The degrees of access.
const (
	Tainted Access = iota
	// ForDevices nodes have only taints that are named for their resources, which the pods that ask for those tolerate.
	ForDevices
	Untainted
)

// KindOf returns the kind of a node, which may be nil.
func KindOf(node *events.Node) NodeKind {
	if node == nil {
		return NodeKind{}
	}
	kind := NodeKind{Group: node.Labels[events.NodeGroupLabel], Access: Untainted, InService: !node.Cordoned && node.Standing.AvoidedFor == ""}
	for _, taint := range node.Taints {
		switch {
		case taint.Effect == corev1.TaintEffectPreferNoSchedule:
		case node.Allocatable.Get(corev1.ResourceName(taint.Key)) > 0:
			kind.Access = min(kind.Access, ForDevices)
		case marksCondition(taint):
			kind.InService = false
		default:
			kind.Access = Tainted
		}
	}
	if kind.Access == Tainted {
		var taints []string
		for _, taint := range LastingTaints(node) {
			taints = append(taints, taint.ToString())
		}
		slices.Sort(taints)
		kind.Taints = strings.Join(taints, " ")
	}
	return kind
}

// LastingTaints returns those that keep pods off a node while it is in service.
func LastingTaints(node *events.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Taints), func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectPreferNoSchedule || marksCondition(taint)
	})
}

func marksCondition(taint corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, "node.kubernetes.io/") || taint.Key == "ToBeDeletedByClusterAutoscaler" || taint.Key == "karpenter.sh/disrupted"
}

// Scope is the nodes that a ceiling covers. Nil stands for all, and a Tainted kind that names no taints for any.
type Scope cluster.Set[NodeKind]

// ScopeOf returns all the nodes of a group.
func ScopeOf(group string) Scope {
	scope := Scope{}
	for access := Tainted; access <= Untainted; access++ {
		scope[NodeKind{group, access, "", true}], scope[NodeKind{group, access, "", false}] = struct{}{}, struct{}{}
	}
	return scope
}

// Has reports whether the nodes of a kind are covered.
func (s Scope) Has(kind NodeKind) bool {
	if s == nil || cluster.Set[NodeKind](s).Has(kind) {
		return true
	}
	return kind.Taints != "" && cluster.Set[NodeKind](s).Has(NodeKind{kind.Group, kind.Access, "", kind.InService})
}
