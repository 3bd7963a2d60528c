package explain

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/reason"
)

const maxRivalQueues = 6

// Shares is how what a gang lacks is divided between its queue and those that have it, on the nodes that it may use.
type Shares struct {
	Resource corev1.ResourceName `json:"resource"`
	Capacity int64               `json:"capacity"`
	// Needs is what the gang would add to the use of its own queues.
	Needs int64 `json:"needs"`
	// Queues has the gang's own, from the lowest up, and then the first few of the others. More counts the rest.
	Queues []Share `json:"queues"`
	More   int     `json:"more,omitempty"`
}

// Share is one queue's part. Its guarantee and what it deserves are less what it has of them on other nodes.
type Share struct {
	Queue string `json:"queue"`
	// Direct is set if the figures leave out the queue's children.
	Direct    bool  `json:"direct,omitempty"`
	Own       bool  `json:"own,omitempty"`
	Used      int64 `json:"used"`
	Guarantee int64 `json:"guarantee,omitempty"`
	Deserved  int64 `json:"deserved,omitempty"`
	// Share may be more than it uses and Asks for. The rest then counts in the others' shares too.
	Share int64 `json:"share"`
	Asks  int64 `json:"asks,omitempty"`
	// Most is set if the guarantees of others stop gangs like this one short of the share.
	Most *int64 `json:"most,omitempty"`
}

// sharesOf returns nil unless another queue has, or is guaranteed, what the gang lacks. It lists every level at which the two are compared.
func sharesOf(state *cluster.State, gang *cluster.Gang, why *events.Reason, claim *allocator.Claim, blockers []Blocker) *Shares {
	mine := state.Queues[gang.Queue()]
	var own, others cluster.Set[quota.Branch]
	var name corev1.ResourceName
	compare := func(rival string, amounts events.Resources) {
		if queue := state.ExistingQueue(rival); queue != nil && queue != mine && len(amounts) > 0 {
			fork := quota.Fork(mine, queue)
			name = amounts[0].Name
			own.Add(slices.Collect(quota.Branches(mine, fork))...)
			others.Add(slices.Collect(quota.Branches(queue, fork))...)
		}
	}
	for _, b := range blockers {
		compare(b.Queue, b.Amounts)
	}
	for _, owner := range why.Owners {
		compare(owner, why.Asks)
	}
	if len(others) == 0 || claim.Contested.Get(name) == 0 {
		return nil
	}
	shares := claim.Pool.Shares
	rowOf := func(b quota.Branch) Share {
		return Share{
			Queue: b.Queue.Name, Direct: b.Own, Own: own.Has(b), Used: shares.Used(b, name), Share: shares.Amount(b, name), Asks: claim.Pool.Asked(b).Get(name),
			Guarantee: shares.Figure(b, name, quota.UnderGuarantee), Deserved: shares.Figure(b, name, quota.UnderDeserved),
		}
	}
	s := &Shares{Resource: name, Capacity: claim.Pool.Capacity().Get(name), Needs: claim.Contested.Get(name), More: max(0, len(others)-maxRivalQueues)}
	for b := range quota.Branches(mine, nil) {
		if own.Has(b) {
			row := rowOf(b)
			if left, limited := why.Left.Lookup(name); limited && len(why.Owners) > 0 && why.Detail == "" && row.Used+left < row.Share {
				row.Most = new(row.Used + left)
			}
			s.Queues = append(s.Queues, row)
		}
	}
	var rivals []Share
	for b := range others {
		rivals = append(rivals, rowOf(b))
	}
	slices.SortFunc(rivals, func(a, b Share) int { // those that are furthest over their share first
		return cmp.Or(cmp.Compare(b.Used-b.Share, a.Used-a.Share), cmp.Compare(a.label(), b.label()))
	})
	s.Queues = append(s.Queues, rivals[:len(rivals)-s.More]...)
	return s
}

func (s Share) label() string {
	if s.Direct {
		return s.Queue + " itself"
	}
	return s.Queue
}

func (s *Shares) title() string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf("Shares of the %s on the nodes that it may use", reason.Amounts(events.Resources{{Name: s.Resource, Value: s.Capacity}}))
}

func (s *Shares) rows() (rows [][]screen.Cell) {
	if s == nil {
		return nil
	}
	number := func(value int64) string { return reason.Number(events.Amount{Name: s.Resource, Value: value}) }
	for _, q := range s.Queues {
		text := "uses " + number(q.Used)
		if q.Own {
			text += fmt.Sprintf(", or %s with this gang", number(q.Used+s.Needs))
		}
		text += "; its share is " + number(q.Share)
		if q.Most != nil {
			text += ", but guarantees stop such gangs at " + number(*q.Most)
		}
		if wants := q.Used + q.Asks; wants < q.Share && !q.Own {
			text += ", of which it wants " + number(wants)
		}
		if q.Guarantee > 0 {
			text += "; it is guaranteed " + number(q.Guarantee)
		}
		if q.Deserved > 0 {
			text += "; it deserves " + number(q.Deserved)
		}
		rows = append(rows, append(screen.Row(q.label()), screen.Prose(text)))
	}
	if s.More > 0 {
		rows = append(rows, screen.Row(fmt.Sprintf("and %d more", s.More)))
	}
	return rows
}
