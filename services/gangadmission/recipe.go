package gangadmission

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Recipe is what the log says of an automatic group. The rest is in the annotations of its owner, which may be of any kind.
type Recipe struct {
	pod                  *events.Pod
	queue, priorityClass string
	size                 size
}

// size is what the group is to ask for.
type size struct {
	// Requests are those of one pod, or of all that are Due.
	Requests events.Resources `json:"requests,omitempty"`
	// Due counts the pods of a JobSet that start together.
	Due int `json:"due,omitempty"`
	// Annotated is the owner's minimum. It is here so that an edit shows; the live owner has the last word.
	Annotated string `json:"annotated,omitempty"`
	// AtMost, if set, caps that. A rolling update makes no more pods, and frees no more room, until those that it has made are ready.
	AtMost int `json:"atMost,omitempty"`
}

// RecipeOf returns that of a plain pod's group. The state must have the pod.
func RecipeOf(state *cluster.State, pod *events.Pod) Recipe {
	r := Recipe{pod: pod, queue: pod.Automatic.Queue, priorityClass: pod.Automatic.PriorityClass, size: size{Requests: pod.Needs.Requests}}
	key := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Group}
	if set := state.JobSetOf(key); set != nil {
		// Its steps may differ in class, and a group with none has the priority of its highest pod.
		r.queue, r.priorityClass, r.size.Annotated = cmp.Or(set.Queue, r.queue), "", set.MinMember
		if due, requests := state.Gangs[key].DueOf(set); due > 0 && set.MinMember == "" {
			r.size.Due, r.size.Requests = due, requests
		}
	} else if workload, is := state.Fact(pod.Automatic.Owner.UID).(*events.Workload); is && workload.MinMember != "" {
		r.size.Annotated, r.size.AtMost = workload.MinMember, workload.RollingReplicas
		if state.Rolling(workload) {
			r.size.AtMost = 1
		}
	}
	if namespace := cluster.Get[*events.Namespace](state, "", pod.Namespace); namespace != nil && (r.queue == "" || r.queue == scheduling.DefaultQueue) {
		r.queue = namespace.Queue
	}
	r.queue = cmp.Or(r.queue, scheduling.DefaultQueue)
	return r
}

func (r Recipe) digests() []string {
	return []string{events.Digest("queue", r.queue), events.Digest("class", r.priorityClass), events.Digest(string(events.JSON(r.size)))}
}

// stamp is the value of events.MadeFromAnnotation.
func (r Recipe) stamp() string { return strings.Join(r.digests(), ",") }

// changesSince tells which parts of an earlier stamp no longer hold. With no stamp, any difference may be a user's edit, so none does.
func (r Recipe) changesSince(stamp string) (queue, priorityClass, size bool) {
	old, now := strings.Split(stamp, ","), r.digests()
	if len(old) != len(now) {
		return false, false, false
	}
	return !slices.Contains(old, now[0]), !slices.Contains(old, now[1]), !slices.Contains(old, now[2])
}

// Group returns the PodGroup for an owner that has the annotations.
func (r Recipe) Group(owner events.Owner, annotations map[string]string) (*scheduling.PodGroup, error) {
	minMember, minResources, err := r.size.minimum(owner, annotations)
	if err != nil {
		return nil, err
	}
	group := &scheduling.PodGroup{
		ObjectMeta: metav1.ObjectMeta{
			Name: r.pod.Group, Annotations: map[string]string{events.MadeFromAnnotation: r.stamp()},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID, Controller: new(true)}},
		},
		Spec: scheduling.PodGroupSpec{MinMember: int32(minMember), Queue: r.queue, PriorityClassName: r.priorityClass, MinResources: new(minResources.List())},
	}
	if group.Spec.NetworkTopology, err = networkTopologyOf(r.pod.Automatic); err != nil {
		return nil, err
	}
	for key, value := range annotations {
		if strings.HasPrefix(key, scheduling.AnnotationPrefix) {
			group.Annotations[key] = value
		}
	}
	return group, nil
}

func (s size) minimum(owner events.Owner, annotations map[string]string) (int, events.Resources, error) {
	if s.Due > 0 {
		return s.Due, s.Requests, nil
	}
	text, set := annotations[scheduling.VolcanoGroupMinMemberAnnotationKey]
	if !set {
		text = "1"
	}
	annotated, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil || annotated < 0 {
		return 0, nil, fmt.Errorf("%s of %s %s is %q, which is no count", scheduling.VolcanoGroupMinMemberAnnotationKey, owner.Kind, owner.Name, text)
	}
	members := min(int(annotated), cmp.Or(s.AtMost, int(annotated)))
	return members, events.Resources{}.Plus(s.Requests, members), nil
}

// networkTopologyOf leaves it to the API server to refuse a mode that does not exist.
func networkTopologyOf(pod *events.AutomaticGroup) (*scheduling.NetworkTopologySpec, error) {
	if pod.NetworkMode+pod.NetworkTier == "" {
		return nil, nil
	}
	spec := &scheduling.NetworkTopologySpec{Mode: scheduling.NetworkTopologyMode(strings.ToLower(pod.NetworkMode))}
	if pod.NetworkTier != "" {
		tier, err := strconv.Atoi(strings.TrimSpace(pod.NetworkTier))
		if err != nil {
			return nil, fmt.Errorf("the pod's highest network tier is %q, which is no number", pod.NetworkTier)
		}
		spec.HighestTierAllowed = &tier
	}
	return spec, nil
}
