package timeline

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// story is what has been told of one PodGroup.
type story struct {
	narrator *Narrator
	group    events.Object
	goesBy   ref.Names
	// owner is the job, once the log has shown it.
	owner types.UID
	// evicted are the pods whose eviction has been told.
	evicted cluster.Set[types.UID]
	// dooms are the evictions that are planned, and of which no pod has been seen to go yet.
	dooms []doom
	// queue is the one that it is charged to.
	queue string
	// since is when the gang began to wait, and nodes are where it last ran.
	since time.Time
	nodes []string

	why       *events.Reason
	warning   *events.Warning
	placement events.Placement
	release   *events.Release

	admitted, reserved, announcing, bound, running, ready, launched, completed bool
}

func (s *story) tell(milestone Milestone, detail string, nodes []string) {
	s.narrator.add(Entry{Kind: Gang, Namespace: s.group.Namespace, Name: s.group.Name, Job: s.goesBy[0], names: s.goesBy, Milestone: milestone, Detail: detail, Nodes: nodes})
}

func (s *story) names() ref.Namer { return ref.NamerFor(s.narrator.state, s.group.Namespace) }

// existingJob is nil if the gang has no job, or no longer has one.
func (s *story) existingJob() *cluster.Job {
	if job := s.narrator.state.Jobs[s.owner]; job != nil && job.Job != nil {
		return job
	}
	return nil
}

// windingDown reports whether the gang's job has ended, stopped, restarted or gone, so that its pods are meant to go.
func (s *story) windingDown() bool {
	switch job := s.existingJob(); {
	case job == nil:
		return s.owner != ""
	case job.Run != nil:
		return !underWay(job.Run)
	default: // its own operator runs it
		return job.Suspended || job.KubeflowStatus.CompletionTime != nil
	}
}

// tellEnd is for a PodGroup that has gone, which its job may outlive.
func (s *story) tellEnd(gang *cluster.Gang) {
	switch running := gang.Tally[cluster.Bound]; {
	case gang.Group == nil && running > 0 && gang.Queue() != "" && !s.windingDown():
		s.tell(Deleted, fmt.Sprintf("its PodGroup; queue %s is still charged for %s", gang.Queue(), reason.Count(running, "pod")), s.nodes)
	case s.existingJob() == nil:
		s.tell(Deleted, "", s.nodes)
	case s.windingDown():
		s.tell(CleanedUp, "its PodGroup is removed; the job stays", s.nodes)
	default:
		s.tell(Deleted, "its PodGroup", s.nodes)
	}
}

// rises records whether something holds, and reports whether that is news.
func rises(told *bool, holds bool) bool {
	news := holds && !*told
	*told = holds
	return news
}

func (n *Narrator) tellGangs(changes *cluster.Changes) {
	n.tellLosses(changes.Lost)
	for _, refusal := range changes.Refusals {
		switch s := n.stories[refusal.Group.Key()]; {
		case s == nil:
		case refusal.Node == "":
			s.tellRefusedEviction(refusal)
		default:
			s.tell(BindRefused, fmt.Sprintf("on %s: %s", refusal.Node, refusal.Error), []string{refusal.Node})
		}
	}
	for _, gangs := range []cluster.Set[*cluster.Gang]{changes.Gangs, changes.Retold, changes.Warned} {
		for gang := range gangs {
			n.follow(gang)
		}
	}
	for job := range changes.Gates {
		if job.Gang != nil {
			n.follow(job.Gang)
		}
	}
}

// follow costs little unless there is news, since it runs for every change to every pod.
func (n *Narrator) follow(gang *cluster.Gang) {
	s := n.stories[gang.Key]
	if s != nil && (gang.Group == nil || gang.Group.UID != s.group.UID) {
		s.tellEnd(gang)
		delete(n.stories, gang.Key)
		s = nil
	}
	if gang.Group == nil {
		return
	}
	if s == nil {
		s = &story{narrator: n, group: gang.Group.Object, goesBy: ref.NamesOf(gang), since: n.state.Now}
		if gang.Phase != nil {
			s.since = gang.Phase.Arrived
		}
		n.stories[gang.Key] = s
		s.tell(Created, fmt.Sprintf("needs %s, in queue %s", reason.Count(gang.Group.MinMember, "pod"), gang.Group.Queue), nil)
	}
	s.goesBy = s.goesBy.Update(gang)
	if gang.Job != nil && gang.Job.Job != nil {
		s.owner = gang.Job.UID
	}
	s.followAdmission(gang)
	s.followPlacement(gang)
	s.followPods(gang)
	s.followAnnounced(gang)
	s.followLauncher(gang)
	// A Deployment has no outcome. The pods that it stops may well exit with an error.
	if rises(&s.completed, gang.InPhase(scheduling.PodGroupCompleted)) && !s.goesBy.OfDeployment() {
		s.tell(Completed, fmt.Sprintf("%d succeeded, %d failed", gang.Tally[cluster.Succeeded], gang.Tally[cluster.Failed]), s.nodes)
	}
}

func (s *story) followAdmission(gang *cluster.Gang) {
	if s.queue != "" && s.queue != gang.Queue() {
		s.tell(Moved, fmt.Sprintf("from queue %s to %s", s.queue, gang.Queue()), nil)
	}
	s.queue = gang.Queue()
	if rises(&s.admitted, gang.Admitted()) {
		s.tell(Admitted, "to queue "+gang.Group.Queue, nil)
	}
	why := s.narrator.state.Why(gang)
	if why != nil && s.windingDown() {
		why = nil // it lacks pods, and waits for none
	}
	// Counts alone move with every pod in the cluster, and are no milestone.
	if why != nil && why != s.why && (s.why == nil || !why.SameKind(s.why)) {
		if gang.Admitted() {
			s.tell(Waiting, ref.Why(s.narrator.state, gang, why), nil)
		} else {
			s.tell(Queued, s.names().Message(why), nil)
		}
	}
	if gang.Warning != nil && gang.Warning != s.warning && (why == nil || gang.Warning.Reason != string(why.Cause)) {
		s.tell(Warned, gang.Warning.Message, nil)
	}
	s.why, s.warning = why, gang.Warning
}

func (s *story) followPlacement(gang *cluster.Gang) {
	if rises(&s.reserved, gang.Reservation != nil) {
		detail, nodes := describeReservation(gang.Reservation)
		s.tell(Reserved, detail, nodes)
	}
	old, plan := s.placement, gang.Placement
	if plan == nil {
		s.placement = events.Placement{}
		return
	}
	s.placement = *plan
	s.followVictims(old.Victims, plan.Victims)
	if plan.BackingOff() && !old.BackingOff() {
		s.tell(BackingOff, describeBackoff(plan), plan.Trouble.Nodes)
	}
	if !plan.BackingOff() && !plan.At.Equal(old.At) {
		var told cluster.Set[events.Assignment]
		told.Add(old.Members...)
		if added := slices.DeleteFunc(slices.Clone(plan.Members), told.Has); len(added) > 0 {
			detail, nodes := describeMembers(added)
			s.tell(Placed, detail, nodes)
		}
	}
	if !slices.EqualFunc(old.Holds, plan.Holds, func(a, b events.Hold) bool { return slices.Equal(a.Nodes, b.Nodes) }) {
		if detail, nodes := describeHolds(plan.Holds); len(nodes) > 0 {
			s.tell(Held, detail, nodes)
		}
	}
}

func (s *story) followPods(gang *cluster.Gang) {
	now, pods := s.narrator.state.Now, gang.Tally
	wasBound := s.bound
	if rises(&s.bound, gang.Started() && pods.Placed() > 0 && (s.bound || pods[cluster.Assigned] == 0)) {
		s.nodes = boundNodes(gang, func(*cluster.Pod) bool { return true })
		s.tell(Bound, fmt.Sprintf("%s on %s, after %s", reason.Count(pods.Placed(), "pod"), screen.Some(s.nodes), elapsed(now.Sub(s.since))), s.nodes)
	} else if wasBound && !s.bound {
		s.since = now
	}
	moreToCome := func() bool {
		return s.narrator.state.AwaitsAnnounced(gang) || (s.announcing && pods[cluster.Assigned] > 0)
	}
	if rises(&s.running, s.bound && (s.running || (gang.Running > 0 && gang.Running == pods[cluster.Bound] && !moreToCome()))) {
		if s.announcing {
			s.nodes = boundNodes(gang, func(*cluster.Pod) bool { return true })
		}
		s.tell(Running, reason.Count(gang.Running, "pod"), s.nodes)
	}
}

// followAnnounced tells of the wait for later pods once. The allocator has a word of its own on those that exist.
func (s *story) followAnnounced(gang *cluster.Gang) {
	state := s.narrator.state
	if rises(&s.announcing, s.bound && (s.announcing || state.AwaitsAnnounced(gang))) && s.why == nil {
		s.tell(Waiting, ref.Why(state, gang, state.WhyWaiting(gang)), nil)
	}
}

func (s *story) followLauncher(gang *cluster.Gang) {
	job := gang.Job
	if job == nil || job.MPI == nil {
		return
	}
	if rises(&s.ready, job.MPI.Workers > 0 && job.ReadyWorkers >= job.MPI.Workers) {
		s.tell(WorkersReady, fmt.Sprint("all ", job.MPI.Workers), s.nodes)
	}
	if word := job.Release; word != nil && word != s.release && (s.release == nil || !word.Why.Equal(s.release.Why)) {
		if word.Why == nil {
			s.tell(LauncherReleased, "the gate opens", nil)
		} else if word.Why.Cause == events.WorkersNotReady { // the others pass at once, or have been told
			s.tell(LauncherHeld, reason.Message(word.Why), nil)
		}
	}
	s.release = job.Release
	if rises(&s.launched, gang.Launchers.Placed() > 0) {
		nodes := boundNodes(gang, func(pod *cluster.Pod) bool { return pod.Launcher })
		s.tell(LauncherBound, "on "+screen.Some(nodes), nodes)
	}
}

// isLoss leaves out the pods whose eviction has been told, and those that are deleted once a gang is
// broken or done, which would drown the loss that matters.
func (s *story) isLoss(gang *cluster.Gang, pod *events.Pod) bool {
	switch {
	case s.evicted.Has(pod.UID), s.isDismissed(gang, pod):
		return false
	case s.narrator.failed(pod):
		return true
	}
	return s.bound && !s.windingDown() && gang.Launchers[cluster.Succeeded] == 0
}

// isDismissed reports whether a pod is deleted because its ReplicaSet has shrunk, or its RayJob has ended.
func (s *story) isDismissed(gang *cluster.Gang, pod *events.Pod) bool {
	state := s.narrator.state
	switch now := state.Pods[pod.UID]; {
	case now != nil && !now.Deleting:
		return false
	case s.goesBy.OfDeployment() && gang.Group.Owner != nil:
		set, hasReplicas := state.Fact(gang.Group.Owner.UID).(*events.Workload)
		return !hasReplicas || gang.Tally[cluster.Bound] >= set.Replicas
	}
	return s.goesBy.OfRayJob() && (gang.Group.MinMember == 0 || gang.Roles[ref.RaySubmitterRole][cluster.Succeeded] > 0)
}

func (n *Narrator) tellLosses(lost []*events.Pod) {
	byStory := map[*story][]*events.Pod{}
	for _, pod := range lost {
		key := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Group}
		s, gang := n.stories[key], n.state.Gangs[key]
		if s != nil {
			s.followEviction(pod.UID)
		}
		if s == nil || gang == nil || gang.Group == nil || !s.isLoss(gang, pod) {
			continue
		}
		byStory[s] = append(byStory[s], pod)
	}
	for s, pods := range byStory {
		var fates, nodes []string
		for _, pod := range pods {
			fate := " was deleted on "
			if n.failed(pod) {
				fate = " failed on "
			}
			fates = append(fates, pod.Name+fate+pod.Node)
			nodes = append(nodes, pod.Node)
		}
		s.tell(Lost, screen.Some(fates), distinct(nodes))
	}
}

func (n *Narrator) failed(pod *events.Pod) bool {
	now := n.state.Pods[pod.UID]
	return now != nil && now.Stage == cluster.Failed
}

func boundNodes(gang *cluster.Gang, counts func(*cluster.Pod) bool) (nodes []string) {
	for _, pod := range gang.Pods {
		if (pod.Stage == cluster.Bound || pod.Stage == cluster.Succeeded) && counts(pod) {
			nodes = append(nodes, pod.Node)
		}
	}
	return distinct(nodes)
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func elapsed(span time.Duration) time.Duration {
	if span < 10*time.Second {
		return max(0, span.Round(time.Millisecond))
	}
	return span.Round(time.Second)
}
