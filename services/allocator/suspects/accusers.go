package suspects

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// proofTime is how long a gang must have run on to show that its pods are sound.
const proofTime = 10 * time.Second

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
		switch proven := provenAt(j.state.Gangs[i.Accuser.Key()], i.At, node.Name); {
		case proven.IsZero():
		case j.state.Now.Before(proven):
			j.alarms.Set(node, proven)
		default:
			i.Accuser, i.Doubted = events.Object{}, false
		}
	}
}

// provenAt returns when a gang will have run for long enough with the pods that it has got elsewhere since a refusal, or zero.
func provenAt(gang *cluster.Gang, refused time.Time, node string) (at time.Time) {
	if gang == nil || gang.Group == nil || !gang.Started() || gang.Tally.Unbound() > 0 || gang.Running < gang.Tally[cluster.Bound] {
		return at
	}
	for _, pod := range gang.Pods {
		admitted := pod.Stage == cluster.Bound || pod.Stage == cluster.Succeeded
		if admitted && pod.Node != node && !pod.Since.Before(refused.Truncate(time.Second)) && pod.Since.Add(proofTime).After(at) {
			at = pod.Since.Add(proofTime)
		}
	}
	return at
}

// doubt takes the weight off a namespace's accusations, if it has lately made them of several nodes.
func (j *Judge) doubt(cases docket, namespace string) {
	for node := range j.accused {
		j.open(cases, node)
	}
	var made []*events.Incident
	var nodes cluster.Set[*cluster.Node]
	for node, s := range cases {
		for at := range s.Past {
			if i := &s.Past[at]; isAccusation(*i) && i.Accuser.Namespace == namespace && j.state.Now.Sub(i.At) < shortMemory {
				made = append(made, i)
				nodes.Add(node)
			}
		}
	}
	for _, i := range made {
		i.Doubted = i.Doubted || len(nodes) > 1
	}
}

// hearOthers ends an avoidance that rests on one party's repeated word, as soon as another waits for the node. That one will settle it.
func (j *Judge) hearOthers(s *events.Suspicion) {
	var firm []*events.Incident
	for at := range s.Past {
		if isFirm(s.Past[at]) {
			firm = append(firm, &s.Past[at])
		}
	}
	if len(firm) < 2 {
		return
	}
	before, last := firm[len(firm)-2], firm[len(firm)-1]
	if !isAccusation(*last) || !last.Lingers || before.Accuser.Namespace != last.Accuser.Namespace || last.At.Sub(before.At) < pause.First {
		return
	}
	for key, gang := range j.state.Gangs {
		isOther := key.Namespace != last.Accuser.Namespace || (before.Accuser == last.Accuser && key != last.Accuser.Key())
		if isOther && isKeptOut(gang) {
			last.Lingers = false
			return
		}
	}
}

func isKeptOut(gang *cluster.Gang) bool {
	return gang.Wait != nil && slices.ContainsFunc(gang.Wait.Why.Obstacles, func(o events.Obstacle) bool {
		return o.Constraint == events.Suspect && o.Name == string(events.RefusesPods)
	})
}
