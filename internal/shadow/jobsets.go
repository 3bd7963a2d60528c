package shadow

import (
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// imagineGroup returns the making or the end of a JobSet's automatic group, or nil.
// Muster's would be one for the whole JobSet, and Volcano makes one for each of its Jobs.
func (s *Shadow) imagineGroup(gang *cluster.Gang) events.Event {
	uid, set := types.UID("imagined-"+gang.Key.String()), gang.PartOf()
	if set == nil && gang.Group != nil && gang.Group.UID == uid {
		return &events.Gone{UID: uid}
	}
	if set == nil || gang.Group != nil {
		return nil
	}
	var model *cluster.Pod
	for _, pod := range gang.Pods {
		if pod.Automatic != nil && (model == nil || pod.Name < model.Name) {
			model = pod
		}
	}
	if model == nil {
		return nil
	}
	annotations := map[string]string{}
	if set.MinMember != "" {
		annotations[scheduling.VolcanoGroupMinMemberAnnotationKey] = set.MinMember
	}
	group, err := gangadmission.RecipeOf(s.state, model.Pod).Group(model.Automatic.Owner, annotations)
	if err != nil {
		return nil // Muster would make none either
	}
	group.Namespace, group.UID, group.CreationTimestamp.Time = gang.Key.Namespace, uid, model.Automatic.Created
	return watcher.Project(group)
}

// isAutomatic holds for a group that is made for pods that exist. If it has none, they have gone, or Muster counts them in their JobSet's.
func isAutomatic(group *events.PodGroup) bool {
	return group.Owner != nil && group.Name == events.AutomaticGroupName(group.Owner.UID)
}
