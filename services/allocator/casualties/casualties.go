// Package casualties knows which members a fault of their node may take, and which of those Muster may replace.
//
// Watches of nodes and of pods are not ordered, so whatever foretells the loss of a pod counts as a sign of trouble.
package casualties

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/noderules"
)

const (
	// outageGap is how long after one node of an outage the next may turn unreachable: a kubelet
	// renews its lease every 10 s, and Kubernetes looks every 5 s. No silence is acted on sooner.
	outageGap = 20 * time.Second
	// outageSpread is how long all of them may take, since Kubernetes writes only so many nodes a second.
	outageSpread = 5 * time.Minute
)

// Casualty is a member that takes room on a node which shows a sign of trouble.
type Casualty struct {
	*cluster.Pod
	// Dead is set if nothing runs on that node any more, as far as can be told.
	Dead bool
	// Symptom is set if the pod is to be replaced once that has lasted for Patience, and NotBefore has come.
	Symptom   *events.Symptom
	Patience  time.Duration
	NotBefore time.Time
}

// Index has the members on nodes that are not in perfect health. It holds nothing that the state does not.
type Index struct {
	state    *cluster.State
	settings events.Settings
	byGang   cluster.Index[*cluster.Gang, *cluster.Pod]
	gangOf   map[*cluster.Pod]*cluster.Gang
}

// New returns an empty index, which must Observe every change to the state.
func New(state *cluster.State, settings events.Settings) *Index {
	return &Index{state: state, settings: settings, byGang: cluster.Index[*cluster.Gang, *cluster.Pod]{}, gangOf: map[*cluster.Pod]*cluster.Gang{}}
}

// Observe returns the gangs whose casualties a change to a node may have altered.
func (x *Index) Observe(changes *cluster.Changes) (gangs cluster.Set[*cluster.Gang]) {
	for pod := range changes.Pods {
		x.follow(pod)
	}
	followAll := func(nodes cluster.Set[*cluster.Node]) {
		for node := range nodes {
			for _, pod := range node.Members {
				if x.follow(pod) {
					gangs.Add(pod.Gang)
				}
			}
		}
	}
	if followAll(changes.Suspected); changes.NodeFacts {
		followAll(changes.Nodes)
		followAll(x.state.Silent) // they may have become many, or few
	}
	return gangs
}

// follow reports whether the pod is in the index, or was.
func (x *Index) follow(pod *cluster.Pod) bool {
	gang, was := x.gangOf[pod]
	if was {
		x.byGang.Remove(gang, pod)
		delete(x.gangOf, pod)
	}
	if pod.Gang == nil || pod.Node == "" || pod.Location() == "" || !x.isTroubled(pod.Pod) {
		return was
	}
	x.byGang.Add(pod.Gang, pod)
	x.gangOf[pod] = pod.Gang
	return true
}

func (x *Index) isTroubled(pod *events.Pod) bool {
	node := x.state.ExistingNode(pod.Node)
	return node == nil || node.Unreachable || node.Suspicion.Afflicting(pod) != nil ||
		slices.Contains(node.Conditions, string(corev1.NodeReady)) || noderules.Expels(node.Node, pod.Needs.Rules.Tolerations)
}

// Blames reports whether a member that has been lost, of which this is the last fact from before, was lost to its node.
// That includes a drain, which begins with a cordon.
func (x *Index) Blames(last *events.Pod) bool {
	now := x.state.Pods[last.UID]
	return last.Mishap.Fault != "" || (now != nil && now.Mishap.Fault != "") || x.isTroubled(last) || x.state.Nodes[last.Node].Cordoned
}

// Of returns a gang's casualties, in order of name. A pod that runs on a node which is silent with many is none.
func (x *Index) Of(gang *cluster.Gang) (all []Casualty) {
	for pod := range x.byGang[gang] {
		switch node := x.state.ExistingNode(pod.Node); {
		case node == nil:
			all = append(all, Casualty{Pod: pod, Dead: true})
		case !x.state.SilentWithMany(node):
			all = append(all, x.casualtyOn(node, pod))
		case pod.Deleting:
			all = append(all, Casualty{Pod: pod})
		}
	}
	slices.SortFunc(all, func(a, b Casualty) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID)) })
	return all
}

func (x *Index) casualtyOn(node *cluster.Node, pod *cluster.Pod) Casualty {
	c, symptom := Casualty{Pod: pod, Dead: node.Unreachable}, node.Suspicion.Afflicting(pod.Pod)
	if symptom == nil || !x.settings.Evict || x.settings.ReplaceAfter == 0 || !isReplaceable(pod) || (node.Unreachable && pod.OutstaysSilence) {
		return c
	}
	if c.Symptom, c.Patience = symptom, x.settings.ReplaceAfter; node.Unreachable {
		c.Patience, c.NotBefore = max(c.Patience, outageGap), x.lastSilence(silentSince(node).Add(outageSpread)).Add(outageGap)
	}
	return c
}

// lastSilence returns when a node last fell silent, up to a time.
func (x *Index) lastSilence(upTo time.Time) (last time.Time) {
	for node := range x.state.Silent {
		if since := silentSince(node); since.After(last) && !since.After(upTo) {
			last = since
		}
	}
	return last
}

// silentSince is by the log's clock, which the node's own fact is not.
func silentSince(node *cluster.Node) time.Time {
	for i := 0; node.Suspicion != nil && i < len(node.Suspicion.Symptoms); i++ {
		if symptom := &node.Suspicion.Symptoms[i]; symptom.Fault == events.Unreachable {
			return symptom.Since
		}
	}
	return time.Time{}
}

// isReplaceable reports whether a pod may be evicted, and would be made again. A launcher or a driver
// takes its job with it, unless job-controller runs that job: it is then restarted at no cost in retries, if its policies let it go on.
func isReplaceable(pod *cluster.Pod) bool {
	if pod.Stage != cluster.Bound || pod.Bare || pod.Protection().Protected {
		return false
	}
	if job := pod.Gang.Job; pod.Gang.RunByMuster() {
		return job.Job == nil || pod.Member == nil || !job.EndsOnEviction(pod.Member.Task)
	}
	return pod.Lasting || (!pod.Launcher && !pod.OwnsMembers())
}

// MayMove reports whether all of a gang's running members would be made again after an eviction.
func MayMove(gang *cluster.Gang) bool {
	for _, pod := range gang.Pods {
		if pod.Stage == cluster.Bound && !isReplaceable(pod) {
			return false
		}
	}
	return true
}
