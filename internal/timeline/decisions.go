package timeline

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/reason"
)

// describe says in words what a decision is about, what it says, and which nodes it names. One that only ends another says nothing.
func describe(state *cluster.State, decision events.Event) (about events.Object, text string, nodes []string) {
	switch d := decision.(type) {
	case *events.Phase:
		if d.Why != nil {
			return d.Group, fmt.Sprintf("%s: %s", Queued, ref.NamerFor(state, d.Group.Namespace).Message(d.Why)), nil
		}
		return d.Group, "phase " + string(d.Phase), nil
	case *events.Placement:
		text, nodes = describePlacement(ref.NamerFor(state, d.Group.Namespace), d)
		return d.Group, text, nodes
	case *events.Reservation:
		if len(d.Amounts) == 0 {
			return d.Group, "", nil
		}
		text, nodes = describeReservation(d)
		return d.Group, fmt.Sprint(Reserved, " ", text), nodes
	case *events.Wait:
		if d.Why == nil {
			return d.Group, "", nil
		}
		return d.Group, fmt.Sprintf("%s: %s", Waiting, ref.NamerFor(state, d.Group.Namespace).Message(d.Why)), nil
	case *events.Run:
		if d.History == nil {
			return d.Job, "the job is left to its operator", nil
		}
		return d.Job, "the job is " + string(d.Phase()), nil
	case *events.Move:
		return d.Group, "is now charged to queue " + d.Queue, nil
	case *events.Overdraft:
		return events.Object{Name: d.Queue}, describeOverdraft(d, state.Now), nil
	case *events.Suspicion:
		return d.Node, verdictOf(d).detail, []string{d.Node.Name}
	case *events.Restraint:
		return d.Group, describeRestraint(d, state.Now), nil
	case *events.Warning:
		if d.Message == "" {
			return d.Group, "", nil
		}
		return d.Group, fmt.Sprintf("%s: %s", Warned, d.Message), nil
	case *events.Release:
		if d.Why == nil {
			return d.Launcher, string(LauncherReleased), nil
		}
		return d.Launcher, fmt.Sprintf("%s: %s", LauncherHeld, reason.Message(d.Why)), nil
	}
	return events.Object{}, decision.Subject() + " " + reason.Clip(string(events.JSON(decision)), reason.MaxBytes), nil
}

func describeOverdraft(o *events.Overdraft, now time.Time) string {
	switch {
	case o.Open():
		return fmt.Sprintf("the queue keeps much room idle for %s, for a limited time", o.For.Key())
	case len(o.Outlasting) > 0:
		return "the queue reserves no room behind " + reason.Count(len(o.Outlasting), "long-running pod")
	case o.PausedUntil.After(now):
		return "the queue reserves only its share until " + o.PausedUntil.Format(time.RFC3339)
	}
	return ""
}

func describeRestraint(r *events.Restraint, now time.Time) string {
	switch {
	case r.ReserveAfter.After(now):
		return "makes no reservation until " + r.ReserveAfter.Format(time.RFC3339)
	case r.Setbacks >= 2 && !r.Changed:
		return fmt.Sprintf("stops evicting, after %d setbacks", r.Setbacks)
	}
	return ""
}

func describePlacement(names ref.Namer, plan *events.Placement) (string, []string) {
	if plan.BackingOff() {
		return fmt.Sprintf("%s %s", BackingOff, describeBackoff(plan)), plan.Trouble.Nodes
	}
	var parts, all []string
	add := func(milestone Milestone) func(string, []string) {
		return func(detail string, nodes []string) {
			if len(nodes) > 0 {
				parts = append(parts, fmt.Sprint(milestone, " ", detail))
				all = append(all, nodes...)
			}
		}
	}
	add(Placed)(describeMembers(plan.Members))
	add(Held)(describeHolds(plan.Holds))
	if len(plan.Victims) > 0 {
		parts = append(parts, fmt.Sprint(Evicting, " ", describeVictims(names, plan.Victims)))
	}
	return strings.Join(parts, "; "), distinct(all)
}

func describeMembers(members []events.Assignment) (detail string, nodes []string) {
	for _, member := range members {
		nodes = append(nodes, member.Node)
	}
	nodes = distinct(nodes)
	return reason.Count(len(members), "pod") + " on " + screen.Some(nodes), nodes
}

func describeHolds(holds []events.Hold) (detail string, nodes []string) {
	var roles, parts []string
	counts := map[string]int{}
	for _, hold := range holds {
		if role := cmp.Or(hold.Role, "pod"); len(hold.Nodes) > 0 {
			if counts[role] == 0 {
				roles = append(roles, role)
			}
			counts[role] += len(hold.Nodes)
			nodes = append(nodes, hold.Nodes...)
		}
	}
	for _, role := range roles {
		parts = append(parts, reason.Count(counts[role], role))
	}
	nodes = distinct(nodes)
	return "for " + screen.Some(parts) + " on " + screen.Some(nodes), nodes
}

func describeBackoff(plan *events.Placement) string {
	detail := fmt.Sprint("for ", elapsed(plan.Trouble.BackoffUntil.Sub(plan.At)))
	if plan.Trouble.Rollback {
		detail += ", and its bound pods are deleted"
	}
	return detail + ": " + plan.Trouble.Error
}

func describeReservation(reservation *events.Reservation) (detail string, nodes []string) {
	for _, seat := range reservation.Seats {
		nodes = append(nodes, seat.Node)
	}
	if nodes = distinct(nodes); len(nodes) == 0 {
		return screen.Amounts(reservation.Amounts) + " of " + describeCeiling(reservation.Ceiling), nil
	}
	return screen.Amounts(reservation.Amounts) + " on " + screen.Some(nodes), nodes
}

// describeCeiling takes the Name of a quota.Limit.
func describeCeiling(name string) string {
	switch kind, scope, _ := strings.Cut(name, "/"); quota.Kind(kind) {
	case quota.NodeGroup:
		return "its queue's limit for node group " + scope
	case quota.GuaranteesInQueue, quota.GuaranteesOnNodes:
		return "what other queues' guarantees leave"
	default:
		return "its queue"
	}
}

func describeVictims(names ref.Namer, victims []events.Victim) string {
	var parts []string
	for _, victim := range victims {
		parts = append(parts, fmt.Sprintf("%s of %s", reason.Count(len(victim.Pods), "pod"), names.Gang(victim.Group.Key().String())))
	}
	return screen.Some(parts)
}
