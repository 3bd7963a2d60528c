package timeline

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// namer calls other gangs by their jobs, for the user of one namespace. Decisions call them by their PodGroups.
type namer struct {
	state     *cluster.State
	namespace string
}

// gang takes the form NAMESPACE/PODGROUP, and leaves alone what is no gang's.
func (n namer) gang(key string) string {
	namespace, name, _ := strings.Cut(key, "/")
	gang := n.state.Gangs[types.NamespacedName{Namespace: namespace, Name: name}]
	switch {
	case gang == nil:
		return key
	case namespace == n.namespace:
		return ref.Of(gang).String()
	}
	return ref.Of(gang).String() + " in namespace " + namespace
}

// message is reason.Message, with the gangs that a reason names called by their jobs.
func (n namer) message(recorded *events.Reason) string {
	why := *recorded
	why.Name, why.Detail, why.Obstacles = n.gang(why.Name), n.gang(why.Detail), slices.Clone(why.Obstacles)
	for i, obstacle := range why.Obstacles {
		why.Obstacles[i].Name = n.gang(obstacle.Name)
	}
	return reason.Message(&why)
}
