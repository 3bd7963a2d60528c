package plan

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
)

const (
	lwsPrefix       = "leaderworkerset.sigs.k8s.io/"
	lwsExclusiveKey = lwsPrefix + "exclusive-topology"
	lwsGroupLabel   = lwsPrefix + "group-key"
)

// lwsUnread are the other fields of LeaderWorkerSet v0.10.
var lwsUnread = strings.Fields(`networkConfig persistentVolumeClaimRetentionPolicy restartPolicy rolloutStrategy subGroupPolicy`)

type leaderWorkerSet struct {
	Replicas      *int32 `json:"replicas"`
	StartupPolicy string `json:"startupPolicy"`
	Each          struct {
		Size   *int32                         `json:"size"`
		Leader *corev1.PodTemplateSpec        `json:"leaderTemplate"`
		Worker corev1.PodTemplateSpec         `json:"workerTemplate"`
		Claims []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
	} `json:"leaderWorkerTemplate"`
}

func (s *submission) submitLeaderWorkerSet(given *unstructured.Unstructured) error {
	spec, err := specOf[leaderWorkerSet](given, lwsUnread)
	if err != nil {
		return err
	}
	replicas, size := ptr.Deref(spec.Replicas, 1), ptr.Deref(spec.Each.Size, 1)
	if size < 1 {
		return fmt.Errorf("spec.leaderWorkerTemplate.size is %d, and must be at least 1", size)
	}
	if policy := cmp.Or(spec.StartupPolicy, "LeaderCreated"); policy != "LeaderCreated" && policy != "LeaderReady" {
		return fmt.Errorf("spec.startupPolicy is %q, and not LeaderCreated or LeaderReady", policy)
	}
	if _, set := given.GetAnnotations()[lwsPrefix+"subgroup-exclusive-topology"]; set {
		s.notef("LeaderWorkerSet %s is planned without its subgroup-exclusive-topology.", given.GetName())
	}
	err = s.checkCount(given.GetName(), int64(replicas)*int64(size))
	for replica := 0; replica < int(replicas) && err == nil; replica++ {
		err = s.submitReplica(given, spec, replica, size)
	}
	return err
}

// submitReplica makes a gang, which its leader owns.
func (s *submission) submitReplica(set *unstructured.Unstructured, spec *leaderWorkerSet, replica int, size int32) error {
	leader, annotations := fmt.Sprint(set.GetName(), "-", replica), set.GetAnnotations()
	group := &scheduling.PodGroup{ObjectMeta: metav1.ObjectMeta{Namespace: set.GetNamespace(), Name: leader + "-new"}, Spec: scheduling.PodGroupSpec{
		MinMember: size, MinResources: &corev1.ResourceList{}, Queue: annotations[scheduling.QueueNameAnnotationKey],
	}}
	topologyKey, exclusive := annotations[lwsExclusiveKey]
	group.Annotations = annotations
	maps.DeleteFunc(group.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, scheduling.AnnotationPrefix) })
	var pods []*events.Pod
	for index := range int(size) {
		template, name := &spec.Each.Worker, fmt.Sprint(leader, "-", index)
		if index == 0 {
			template, name = cmp.Or(spec.Each.Leader, template), leader
		}
		addRequests(*group.Spec.MinResources, &template.Spec, 1) // the controller sees no request where there is only a limit
		pod := member(template, metav1.ObjectMeta{Namespace: group.Namespace, Name: name, Labels: map[string]string{
			ref.SetNameLabel: set.GetName(), ref.ReplicaLabel: strconv.Itoa(replica), lwsPrefix + "worker-index": strconv.Itoa(index), lwsGroupLabel: leader,
		}}, group.Name)
		if exclusive {
			keepDomain(pod, topologyKey, lwsGroupLabel)
		}
		s.submitStatefulClaims(pod, spec.Each.Claims)
		fact, err := s.podFact(pod)
		if err != nil {
			return err
		}
		if pods = append(pods, fact); index == 0 {
			group.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: leader, UID: fact.UID, Controller: new(true)}}
		}
	}
	first := len(pods)
	if spec.StartupPolicy == "LeaderReady" {
		first, group.Spec.MinMember = 1, 1
	} else if exclusive && size > 1 {
		first = 1
		s.notef("Under exclusive-topology the workers of LeaderWorkerSet %s come only once their leader is bound, so it needs startupPolicy: LeaderReady.", set.GetName())
	}
	return s.launch(group, pods[:first], pods[first:])
}

// keepDomain has a pod share one domain with those that have its value of a label, and with none that have another.
func keepDomain(pod *corev1.Pod, topologyKey, label string) {
	term := func(operators ...metav1.LabelSelectorOperator) corev1.PodAffinityTerm {
		selector := &metav1.LabelSelector{}
		for _, operator := range operators {
			requirement := metav1.LabelSelectorRequirement{Key: label, Operator: operator}
			if operator != metav1.LabelSelectorOpExists {
				requirement.Values = []string{pod.Labels[label]}
			}
			selector.MatchExpressions = append(selector.MatchExpressions, requirement)
		}
		return corev1.PodAffinityTerm{TopologyKey: topologyKey, LabelSelector: selector}
	}
	affinity := cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	with, apart := cmp.Or(affinity.PodAffinity, &corev1.PodAffinity{}), cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	with.RequiredDuringSchedulingIgnoredDuringExecution = append(with.RequiredDuringSchedulingIgnoredDuringExecution, term(metav1.LabelSelectorOpIn))
	apart.RequiredDuringSchedulingIgnoredDuringExecution = append(apart.RequiredDuringSchedulingIgnoredDuringExecution,
		term(metav1.LabelSelectorOpExists, metav1.LabelSelectorOpNotIn))
	pod.Spec.Affinity, affinity.PodAffinity, affinity.PodAntiAffinity = affinity, with, apart
}
