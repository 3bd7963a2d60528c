package suspects

import (
	"maps"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/noderules"
)

const (
	// proofTime is how long a gang must have run on to show that its pods are sound.
	proofTime = 10 * time.Second
	// maxCorroborated is of how many nodes a namespace is believed on another's word. Both may have bad pods.
	maxCorroborated = 3
)

func isAccusation(i events.Incident) bool { return i.Accuser.Name != "" }

// observeAccusers has a node judged anew when a gang that accuses it changes, or any gang is kept waiting by a refusal.
func (j *Judge) observeAccusers(changes *cluster.Changes) {
	if len(j.accused) == 0 {
		return
	}
	for gang := range changes.Retold {
		if isKeptOut(gang) {
			j.due.AddAll(j.accused)
			return
		}
	}
	for node := range j.accused {
		if node.Record != nil && slices.ContainsFunc(node.Record.Past, func(i events.Incident) bool { return changes.Gangs.Has(j.state.Gangs[i.Accuser.Key()]) }) {
			j.due.Add(node)
		}
	}
}

// proveAccusations lays the fault on the node once the gang that it refused runs elsewhere.
func (j *Judge) proveAccusations(node *cluster.Node, s *events.Suspicion) {
	for at := range s.Past {
		i := &s.Past[at]
		switch proven := provenAt(j.state.Gangs[i.Accuser.Key()], i, node.Name); {
		case proven.IsZero():
		case j.state.Now.Before(proven):
			j.alarms.Set(node, proven)
		default:
			i.Accuser, i.Asked, i.Doubted = events.Object{}, nil, false
		}
	}
}

// provenAt returns when a gang will have run for long enough with pods like the refused one that it has got elsewhere since, or zero.
func provenAt(gang *cluster.Gang, refusal *events.Incident, node string) (at time.Time) {
	if gang == nil || gang.Group == nil || !gang.Started() || gang.Tally.Unbound() > 0 || gang.Running < gang.Tally[cluster.Bound] {
		return at
	}
	for _, pod := range gang.Pods {
		admitted := pod.Stage == cluster.Bound || pod.Stage == cluster.Succeeded
		isSuccessor := !pod.Since.Before(refusal.At.Truncate(time.Second)) && slices.Equal(pod.Needs.Requests, refusal.Asked)
		if admitted && isSuccessor && pod.Node != node && pod.Since.Add(proofTime).After(at) {
			at = pod.Since.Add(proofTime)
		}
	}
	return at
}

// doubt takes the weight off a namespace's accusations, if it has lately made them of several nodes.
// Those of a node that is known to refuse sound pods stand, and so do a few that another namespace has made too.
func (j *Judge) doubt(cases docket, namespace string) {
	for node := range j.accused {
		j.open(cases, node)
	}
	isOwn := func(i events.Incident) bool {
		return i.Accuser.Namespace == namespace && j.state.Now.Sub(i.At) < shortMemory
	}
	isOthers := func(i events.Incident) bool { return isAccusation(i) && i.Accuser.Namespace != namespace }
	isProven := func(i events.Incident) bool { return i.Fault == events.RefusesPods && !i.Race && !isAccusation(i) }
	accused := cluster.Where(maps.Values(cases), func(s *events.Suspicion) bool {
		return slices.ContainsFunc(s.Past, isOwn) && !slices.ContainsFunc(s.Past, isProven)
	})
	for _, s := range accused {
		credible := len(accused) == 1 || (len(accused) <= maxCorroborated && slices.ContainsFunc(s.Past, isOthers))
		for at := range s.Past {
			if isOwn(s.Past[at]) && !credible {
				s.Past[at].Doubted = true
			}
		}
	}
}

// hearOthers ends an avoidance that rests on one party's repeated word, as soon as another waits for the node. That one will settle it.
func (j *Judge) hearOthers(node *cluster.Node, s *events.Suspicion) {
	run := lastAccusations(s)
	if len(run) == 0 || !run[0].Lingers || run[0].At.Sub(run[len(run)-1].At) < pause.First {
		return
	}
	accuser := run[0].Accuser
	alone := !slices.ContainsFunc(run, func(i *events.Incident) bool { return i.Accuser != accuser })
	for key, gang := range j.state.Gangs {
		if isOther := key.Namespace != accuser.Namespace || (alone && key != accuser.Key()); isOther && isKeptOut(gang) && j.suits(node, gang) {
			for _, i := range run {
				i.Lingers = false
			}
			return
		}
	}
}

// lastAccusations returns, the latest first, the faults since the last one that is not an accusation by the same namespace.
func lastAccusations(s *events.Suspicion) (run []*events.Incident) {
	for at := range slices.Backward(s.Past) {
		switch i := &s.Past[at]; {
		case !isFirm(*i):
		case !isAccusation(*i) || (run != nil && i.Accuser.Namespace != run[0].Accuser.Namespace):
			return run
		default:
			run = append(run, i)
		}
	}
	return run
}

func isKeptOut(gang *cluster.Gang) bool {
	return gang.Wait != nil && slices.ContainsFunc(gang.Wait.Why.Obstacles, func(o events.Obstacle) bool {
		return o.Constraint == events.Suspect && o.Name == string(events.RefusesPods)
	})
}

// suits reports whether a member of a gang, with a pod or without, might use a node that was not avoided. A reason does not say which nodes it counts.
func (j *Judge) suits(node *cluster.Node, gang *cluster.Gang) bool {
	allows := func(member *events.Template) bool {
		obstacle := noderules.Parse(member.Needs.Rules, j.state.NodeGroupsOf(gang.Queue())).Evaluate(node.Node).Obstacle
		return obstacle == nil || obstacle.Constraint == events.Suspect
	}
	for _, pod := range gang.Pods {
		if allows(&pod.Template) {
			return true
		}
	}
	return slices.ContainsFunc(gang.Promised(), func(p cluster.Promise) bool { return allows(p.Template) }) ||
		(gang.Placement != nil && slices.ContainsFunc(gang.Placement.Holds, func(h events.Hold) bool { return allows(&h.Template) }))
}
