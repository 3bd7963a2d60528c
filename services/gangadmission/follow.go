package gangadmission

import (
	"cmp"
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
)

// models has the newest unfinished pod of each automatic group, which shows what its workload's template now is.
type models map[*cluster.Gang]*cluster.Pod

func isModel(pod *cluster.Pod) bool { return pod.Automatic != nil && pod.Stage <= cluster.Bound }

func (m models) consider(pod *cluster.Pod) {
	if !isModel(pod) {
		return
	}
	if old := m.of(pod.Gang); old == nil || cmp.Or(pod.Automatic.Created.Compare(old.Automatic.Created), strings.Compare(pod.Name, old.Name)) > 0 {
		m[pod.Gang] = pod
	}
}

// of returns nil for a gang with no such pod. It looks at the others only when the model has gone.
func (m models) of(gang *cluster.Gang) *cluster.Pod {
	if old := m[gang]; old != nil && (old.Gang != gang || !isModel(old)) {
		delete(m, gang)
		for _, pod := range gang.Pods {
			m.consider(pod)
		}
	}
	return m[gang]
}

// syncWorkloads looks at the automatic groups whose owner or namespace has been edited.
func (s shell) syncWorkloads(edits []cluster.Edit) {
	var moved cluster.Set[string]
	for _, edit := range edits {
		switch fact := edit.Either().(type) {
		case *events.Workload, *events.JobSet:
			s.syncAutomaticGroup(s.State.AutomaticGang(fact.Identity()))
			s.syncSiblings(edit.Old)
			s.syncSiblings(edit.New)
		case *events.Namespace:
			if queueOf(edit.Old) != queueOf(edit.New) {
				moved.Add(fact.Name)
			}
		}
	}
	if len(moved) == 0 {
		return
	}
	for gang := range s.models {
		if moved.Has(gang.Key.Namespace) {
			s.syncAutomaticGroup(gang)
		}
	}
}

// syncSiblings looks at the groups of the other ReplicaSets in a rolling update, whose minimums depend on this one. It takes any fact, or nil.
func (s shell) syncSiblings(owner events.Fact) {
	set, is := owner.(*events.Workload)
	if !is {
		return
	}
	for other := range s.State.ReplicaSetsOf(set.Deployment) {
		if other.UID != set.UID {
			s.syncAutomaticGroup(s.State.AutomaticGang(other.Object))
		}
	}
}

func queueOf(fact events.Fact) string {
	if namespace, exists := fact.(*events.Namespace); exists {
		return namespace.Queue
	}
	return ""
}

// follow writes to an automatic group what has changed in its recipe. One that another scheduler
// or version has made is only stamped, so that it follows the edits from then on.
func (s shell) follow(gang *cluster.Gang, recipe Recipe) {
	group, owner := gang.Declared(), recipe.pod.Automatic.Owner
	key := actions.Key{Verb: "update-podgroup", Object: group.UID}
	if group.MadeFrom == recipe.stamp() || group.Owner == nil || group.Owner.UID != owner.UID || (gang.JobSet() != nil && gang.JobSet().Ended) {
		s.Actions.Cancel(key)
		return
	}
	s.Actions.Want(actions.Action{Key: key, Namespace: group.Namespace, Delay: phaseDelay, Run: func(ctx context.Context) error {
		err := kube.IgnoreGone(s.updateGroup(ctx, group, recipe))
		if err != nil {
			s.notices.Post(notices.Warning(notices.PodGroup, group.Object, "FailedUpdatePodGroup", "The PodGroup cannot follow its workload: "+err.Error()).Now())
		}
		return err
	}})
}

func (s shell) updateGroup(ctx context.Context, group *events.PodGroup, recipe Recipe) error {
	// The fact may be from before the last of these writes.
	groups := s.Kube.Metadata.Resource(kube.PodGroups).Namespace(group.Namespace)
	live, err := groups.Get(ctx, group.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	patch := []kube.PatchOp{kube.Add("/metadata/uid", group.UID)}
	queue, priorityClass, size := recipe.changesSince(live.Annotations[events.MadeFromAnnotation])
	if queue {
		patch = append(patch, kube.Add("/spec/queue", recipe.queue))
	}
	if priorityClass {
		patch = append(patch, kube.Add("/spec/priorityClassName", recipe.priorityClass))
	}
	if size {
		resize, err := s.resize(ctx, recipe)
		if err != nil {
			return err
		}
		patch = append(patch, resize...)
	}
	// A JSON patch cannot add a key to a map that is not there.
	if len(live.Annotations) == 0 {
		patch = append(patch, kube.Add("/metadata/annotations", map[string]string{}))
	}
	patch = append(patch, kube.Add("/metadata/annotations/"+strings.ReplaceAll(events.MadeFromAnnotation, "/", "~1"), recipe.stamp()))
	_, err = groups.Patch(ctx, group.Name, types.JSONPatchType, events.JSON(patch), metav1.PatchOptions{})
	return err
}

// resize leaves the size as it is if Muster may not read the owner, whose annotation may have set it.
func (s shell) resize(ctx context.Context, recipe Recipe) ([]kube.PatchOp, error) {
	annotations, err := s.annotationsOf(ctx, recipe.pod)
	if apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	minMember, minResources, err := recipe.size.minimum(recipe.pod.Automatic.Owner, annotations)
	if err != nil {
		return nil, err
	}
	return []kube.PatchOp{kube.Add("/spec/minMember", minMember), kube.Add("/spec/minResources", minResources.List())}, nil
}
