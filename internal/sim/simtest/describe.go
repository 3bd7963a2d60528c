package simtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Describe returns a decision as a line of a transcript, or "" for one that only ends an earlier decision.
func Describe(decision events.Event) string {
	because := func(why *events.Reason) string {
		if why == nil {
			return ""
		}
		return ": " + reason.Message(why)
	}
	switch d := decision.(type) {
	case *events.Phase:
		return fmt.Sprintf("%s is %s%s", d.Group.Name, d.Phase, because(d.Why))
	case *events.Placement:
		return describePlacement(d)
	case *events.Move:
		return fmt.Sprintf("%s moves to queue %s", d.Group.Name, d.Queue)
	case *events.Reservation:
		return describeReservation(d)
	case *events.Overdraft:
		return describeOverdraft(d)
	case *events.Suspicion:
		return describeSuspicion(d)
	case *events.Warning:
		if d.Message == "" {
			return d.Group.Name + " is warned no more"
		}
		return fmt.Sprintf("%s is warned: %s", d.Group.Name, d.Message)
	case *events.Release:
		if d.Why == nil {
			return d.Launcher.Name + "'s gate is open"
		}
		return d.Launcher.Name + "'s gate is closed" + because(d.Why)
	case *events.Wait:
		if d.Why != nil {
			return fmt.Sprintf("%s waits%s", d.Group.Name, because(d.Why))
		}
	}
	return ""
}

func describePlacement(plan *events.Placement) string {
	byNode := map[string][]string{}
	for _, member := range plan.Members {
		byNode[member.Node] = append(byNode[member.Node], shortName(member.Pod, plan.Group))
	}
	for _, hold := range plan.Holds {
		for _, node := range hold.Nodes {
			byNode[node] = append(byNode[node], "("+cmp.Or(hold.Role, "member")+")")
		}
	}
	var parts []string
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		parts = append(parts, node+"="+strings.Join(byNode[node], ","))
	}
	verb := "takes"
	for _, victim := range plan.Victims {
		var pods []string
		for _, pod := range victim.Pods {
			pods = append(pods, shortName(pod, victim.Group))
		}
		parts = append(parts, fmt.Sprintf("[%s %s: %s]", victim.Grounds, victim.Group.Name, strings.Join(pods, ",")))
	}
	switch {
	case plan.RollingBack():
		verb = "rolls back"
	case plan.BackingOff():
		verb = "backs off"
	case len(parts) == 0:
		return ""
	}
	return strings.Join(slices.Concat([]string{plan.Group.Name, verb}, parts), " ")
}

func shortName(pod types.UID, group events.Object) string {
	name, _, _ := strings.Cut(string(pod), "#")
	return strings.TrimPrefix(name, group.Name+"-")
}

// describeReservation puts a question mark after each seat that is not free yet.
func describeReservation(r *events.Reservation) string {
	if len(r.Amounts) == 0 {
		return r.Group.Name + " reserves no more"
	}
	if r.Limit != "" {
		return fmt.Sprintf("%s reserves %s of queue %s", r.Group.Name, events.JSON(r.Amounts), r.Limit)
	}
	var seats []string
	for _, seat := range r.Seats {
		if !seat.Free {
			seat.Node += "?"
		}
		seats = append(seats, seat.Node)
	}
	slices.Sort(seats)
	return r.Group.Name + " reserves " + strings.Join(seats, " ")
}

func describeOverdraft(o *events.Overdraft) string {
	var pods []string
	for _, pod := range o.Outlasting {
		pods = append(pods, shortName(pod, events.Object{}))
	}
	switch {
	case o.Open():
		return fmt.Sprintf("queue %s overdraws for %s", o.Queue, o.For.Name)
	case len(pods) > 0:
		return fmt.Sprintf("queue %s gives up on %s", o.Queue, strings.Join(pods, ","))
	}
	return ""
}
