package cluster

import (
	"github.com/muster-scheduler/muster/events"
)

// IsStranded reports whether a member is being deleted, and has no kubelet to finish that.
func (s *State) IsStranded(pod *Pod) bool {
	return pod.Stage == Leaving && s.Silent.Has(s.Nodes[pod.Node])
}

// whyStranded names a stranded member of a gang that lacks pods, or returns nil. Most controllers replace a pod only once it has gone.
func (s *State) whyStranded(g *Gang) *events.Reason {
	if len(s.Silent) == 0 || g.Tally[Leaving] == 0 || g.jobIsOver() {
		return nil
	}
	var first *Pod
	count := 0
	for _, pod := range g.Pods {
		if !s.IsStranded(pod) {
			continue
		}
		if count++; first == nil || pod.Name < first.Name || (pod.Name == first.Name && pod.UID < first.UID) {
			first = pod
		}
	}
	exist := func(pods Tally) int { return pods.Placeable() + pods[Blocked] }
	if first == nil || g.lackingOf(events.Minimum{Members: g.Group.MinMember, Roles: g.Group.MinTaskMember}, exist, nil, nil).Met() {
		return nil
	}
	why := &events.Reason{Cause: events.PodStranded, Name: first.Name, Detail: first.Node, Need: count}
	if g.Job != nil && g.Job.Run != nil && !s.SilentWithMany(s.Nodes[first.Node]) {
		why.Cause = events.NodeLost
	}
	return why
}

// settleStranded ends a fold. hadSilent is whether any node was unreachable before it.
func (s *State) settleStranded(hadSilent bool) {
	if !hadSilent && len(s.Silent) == 0 {
		return
	}
	for pod := range s.changes.Pods {
		if pod.Gang != nil && (pod.Deleting || pod.Gang.Tally[Leaving] > 0) {
			s.retell(pod.Gang)
		}
	}
	for job := range s.changes.Jobs {
		if job.Gang != nil && job.Gang.Tally[Leaving] > 0 {
			s.retell(job.Gang)
		}
	}
	if !s.changes.NodeFacts {
		return
	}
	for _, nodes := range []Set[*Node]{s.changes.Nodes, s.Silent} {
		for node := range nodes {
			for _, pod := range node.Members {
				if pod.Stage == Leaving {
					s.retell(pod.Gang)
				}
			}
		}
	}
}
