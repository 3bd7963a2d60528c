package ref

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Namer calls other gangs by their jobs, for the user of one namespace. Decisions call them by their PodGroups.
type Namer struct {
	state     *cluster.State
	namespace string
}

// NamerFor returns the namer for the user of a namespace.
func NamerFor(state *cluster.State, namespace string) Namer { return Namer{state, namespace} }

// Find returns the gang that a reason names as NAMESPACE/PODGROUP, or nil.
func Find(state *cluster.State, key string) *cluster.Gang {
	namespace, name, _ := strings.Cut(key, "/")
	return state.Gangs[types.NamespacedName{Namespace: namespace, Name: name}]
}

// Gang takes the form NAMESPACE/PODGROUP, and leaves alone what is no gang's.
func (n Namer) Gang(key string) string {
	switch gang := Find(n.state, key); {
	case gang == nil:
		return key
	case gang.Key.Namespace == n.namespace:
		return Of(gang).String()
	default:
		return Of(gang).String() + " in namespace " + gang.Key.Namespace
	}
}

// Message is reason.Message, with the gangs that a reason names called by their jobs.
func (n Namer) Message(recorded *events.Reason) string {
	why := *recorded
	why.Name, why.Detail, why.Obstacles = n.Gang(why.Name), n.Gang(why.Detail), slices.Clone(why.Obstacles)
	why.Holder = n.Gang(why.Holder)
	for i, obstacle := range why.Obstacles {
		why.Obstacles[i].Name = n.Gang(obstacle.Name)
	}
	return reason.Message(&why)
}

// Why says why a gang waits. If some of its pods have started, it first says which part does.
func Why(state *cluster.State, gang *cluster.Gang, why *events.Reason) string {
	if why.Cause != events.ClaimsPending && state.Overreaches(gang) {
		return whyLaterPodsWait(state, gang, *why)
	}
	text := NamerFor(state, gang.Key.Namespace).Message(why)
	switch {
	case why.Cause == events.GroupMissing && GetsAutomaticGroup(gang):
		return "Muster has not made its PodGroup yet. If that lasts, a pod's Event says why, such as a policy's refusal: " +
			"kubectl get events --field-selector=reason=FailedCreatePodGroup --namespace=" + gang.Key.Namespace
	case why.Spare || why.Cause == events.AnnouncedPods || why.Cause == events.Evicted || !gang.Admitted():
		return text
	case gang.Growing() && !gang.Started() && gang.JobSet() != nil:
		return "Its next step waits. " + text
	case gang.Growing() && !gang.Started():
		return "Its minimum was raised, and the new members wait. " + text
	case gang.Tally.PlacedOrAssigned() > 0 && why.Cause != events.ClaimsPending && gang.Lacking(cluster.Tally.PlacedOrAssigned).Met() && state.Announced(gang, nil) != nil:
		return "Its announced pods wait. " + text
	}
	return text
}

// GetsAutomaticGroup reports whether it is for Muster to make a gang's PodGroup.
func GetsAutomaticGroup(gang *cluster.Gang) bool {
	for _, pod := range gang.Pods {
		if pod.Automatic != nil {
			return true
		}
	}
	return false
}

func whyLaterPodsWait(state *cluster.State, gang *cluster.Gang, why events.Reason) string {
	limit := "the whole cluster has"
	if state.Capacity.Covers(gang.Group.MinResources) {
		limit = "its queue may have"
	}
	why.Spare = false
	return fmt.Sprintf("Its minResources, %s, is more than %s, so some of its pods wait. %s",
		reason.Amounts(gang.Group.MinResources), limit, NamerFor(state, gang.Key.Namespace).Message(&why))
}
