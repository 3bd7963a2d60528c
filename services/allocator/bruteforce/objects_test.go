package bruteforce

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

const (
	queueName = "team"
	taintKey  = "dedicated"
)

var (
	resourceNames = [...]corev1.ResourceName{cpu: corev1.ResourceCPU, memory: corev1.ResourceMemory, gpu: sim.GPU, podSlots: corev1.ResourcePods}
	tierOf        = map[string]int{rackKey: 1, blockKey: 2}
)

func (a amounts) list() corev1.ResourceList {
	list := corev1.ResourceList{}
	for i, amount := range a {
		if amount > 0 {
			list[resourceNames[i]] = *resource.NewQuantity(int64(amount), resource.DecimalSI)
		}
	}
	return list
}

// clusterObjects returns everything but the gang.
func (p *problem) clusterObjects() []metav1.Object {
	queue := sim.Queue(queueName)
	queue.Spec.Capability = p.Capability.list()
	limits := map[string]corev1.ResourceList{}
	for zone, limit := range p.ZoneLimits {
		limits[zone] = limit.list()
	}
	queue.Annotations = map[string]string{events.NodeGroupLimitsAnnotation: string(events.JSON(limits))}
	objects := []metav1.Object{queue}
	for _, n := range p.Nodes {
		object := sim.Node(n.Name)
		object.Labels, object.Status.Allocatable = maps.Clone(n.Labels), n.Has.list()
		if zone := n.Labels[zoneKey]; zone != "" {
			object.Labels[events.NodeGroupLabel] = zone
		}
		if n.Tainted {
			object.Spec.Taints = []corev1.Taint{{Key: taintKey, Effect: corev1.TaintEffectNoSchedule}}
		}
		objects = append(objects, object)
	}
	for i, running := range p.Running {
		object := running.object(fmt.Sprint("running-", i))
		object.Annotations, object.Spec.SchedulerName = nil, corev1.DefaultSchedulerName
		object.Spec.NodeName, object.Status.Phase = p.Nodes[running.Node].Name, corev1.PodRunning
		objects = append(objects, object)
	}
	if p.HyperNodes {
		objects = append(objects, p.hyperNodes()...)
	}
	return objects
}

func (p *problem) hyperNodes() (objects []metav1.Object) {
	byName := map[string]*topology.HyperNode{}
	add := func(name, key string, memberType topology.MemberType, selector topology.MemberSelector) {
		if byName[name] == nil {
			byName[name] = &topology.HyperNode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: topology.HyperNodeSpec{Tier: tierOf[key]}}
			objects = append(objects, byName[name])
		}
		byName[name].Spec.Members = append(byName[name].Spec.Members, topology.MemberSpec{Type: memberType, Selector: selector})
	}
	for _, rack := range slices.Sorted(maps.Keys(blockOf)) {
		add(rack, rackKey, topology.MemberTypeNode, topology.MemberSelector{LabelMatch: labelled(rackKey, rack)})
		add(blockOf[rack], blockKey, topology.MemberTypeHyperNode, topology.MemberSelector{ExactMatch: &topology.ExactMatch{Name: rack}})
	}
	return objects
}

func (p *problem) podGroup() *scheduling.PodGroup {
	group := sim.PodGroup(gangName, p.MinMember)
	group.Spec.Queue, group.Spec.NetworkTopology = queueName, hardTopology(p.Within)
	group.Spec.MinTaskMember = map[string]int32{}
	for role, minimum := range p.MinTaskMember {
		group.Spec.MinTaskMember[role] = int32(minimum)
	}
	if policy := p.Subgroups; policy != nil {
		group.Spec.SubGroupPolicy = []scheduling.SubGroupPolicySpec{{
			Name: "parts", MatchLabelKeys: []string{partKey}, NetworkTopology: hardTopology(policy.Within),
			SubGroupSize: new(int32(policy.Size)), MinSubGroups: new(int32(policy.Min)),
		}}
	}
	return group
}

func hardTopology(key string) *scheduling.NetworkTopologySpec {
	if key == "" {
		return nil
	}
	return &scheduling.NetworkTopologySpec{Mode: scheduling.HardNetworkTopologyMode, HighestTierAllowed: new(tierOf[key])}
}

// memberObjects returns the gang's pods, by kind.
func (p *problem) memberObjects() [][]*corev1.Pod {
	pods := make([][]*corev1.Pod, len(p.Kinds))
	for kind, k := range p.Kinds {
		for i := range k.Count {
			pods[kind] = append(pods[kind], k.object(fmt.Sprintf("member-%d-%d", kind, i)))
		}
	}
	return pods
}

func (p *pod) object(name string) *corev1.Pod {
	object := sim.Pod(name, gangName, p.Labels[roleKey])
	object.Labels, object.Spec.Priority = p.Labels, new(int32(p.Priority))
	container := &object.Spec.Containers[0]
	container.Resources.Requests = p.Asks.list()
	delete(container.Resources.Requests, corev1.ResourcePods)
	if p.Port != 0 {
		container.Ports = []corev1.ContainerPort{{HostPort: int32(p.Port)}}
	}
	if p.Pool != "" {
		object.Spec.NodeSelector = map[string]string{poolKey: p.Pool}
	}
	if p.Tolerates {
		object.Spec.Tolerations = []corev1.Toleration{{Key: taintKey, Operator: corev1.TolerationOpExists}}
	}
	if len(p.Affinity)+len(p.AntiAffinity) > 0 {
		object.Spec.Affinity = &corev1.Affinity{
			PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: affinityTerms(p.Affinity)},
			PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: affinityTerms(p.AntiAffinity)},
		}
	}
	for _, s := range p.Spread {
		constraint := corev1.TopologySpreadConstraint{
			TopologyKey: s.Key, LabelSelector: labelled(s.Label, s.Value), MaxSkew: int32(s.MaxSkew), WhenUnsatisfiable: corev1.DoNotSchedule,
		}
		if s.MinDomains > 0 {
			constraint.MinDomains = new(int32(s.MinDomains))
		}
		object.Spec.TopologySpreadConstraints = append(object.Spec.TopologySpreadConstraints, constraint)
	}
	return object
}

func affinityTerms(terms []term) (all []corev1.PodAffinityTerm) {
	for _, t := range terms {
		all = append(all, corev1.PodAffinityTerm{TopologyKey: t.Key, LabelSelector: labelled(t.Label, t.Value)})
	}
	return all
}

func labelled(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}
