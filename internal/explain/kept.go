package explain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Kept is what other queues are guaranteed and do not use, of a queue's capability or else of the nodes that they may use.
type Kept struct {
	Queue    string              `json:"queue,omitempty"`
	Resource corev1.ResourceName `json:"resource"`
	Amount   int64               `json:"amount"`
	Of       int64               `json:"of"`
	Owners   []string            `json:"owners"`
}

// keptFrom lists the guarantees that leave a gang less than it asks for, if its reason speaks of any.
func keptFrom(c *trial.Cluster, gang *cluster.Gang, why *events.Reason) (kept []Kept) {
	if len(why.Owners) == 0 && !slices.ContainsFunc(why.Obstacles, isCeiling) {
		return nil
	}
	book := bookOf(c)
	for _, ceiling := range book.Of(gang) {
		asked, owners := why.Asks.Get(ceiling.Resource)*int64(max(1, why.Need)), book.Owners(ceiling.Limit)
		besideReserved := why.Detail != "" && slices.Equal(owners, why.Owners)
		if ceiling.IsGuarantee() && asked > 0 && (ceiling.Left < asked || besideReserved) {
			k := Kept{Resource: ceiling.Resource, Amount: min(ceiling.Kept, ceiling.Capability), Of: ceiling.Capability, Owners: owners}
			if ceiling.Kind == quota.GuaranteesInQueue {
				k.Queue = ceiling.Queue
			}
			kept = append(kept, k)
		}
	}
	return kept
}

func (k Kept) words() string {
	where := "on the nodes that can meet it"
	if k.Queue != "" {
		where = "that " + k.Queue + " may use"
	}
	return fmt.Sprintf("%s for the guarantee of %s, of the %s %s", reason.Number(events.Amount{Name: k.Resource, Value: k.Amount}),
		reason.Queues(k.Owners), reason.Amounts(events.Resources{{Name: k.Resource, Value: k.Of}}), where)
}
