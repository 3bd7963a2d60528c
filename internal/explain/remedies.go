package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	native "k8s.io/api/scheduling/v1beta1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// remedies lists what might help against a reason, the least drastic first.
func (s *search) remedies(why *events.Reason) []remedy {
	switch why.Cause {
	case events.QueueMissing:
		return []remedy{s.createQueue(why.Name)}
	case events.QueueNotOpen:
		return []remedy{s.openQueue(why.Name)}
	case events.Guaranteed:
		return []remedy{s.addNodesBeside(why), s.await(ceilingHolders(s.Cluster, s.gang(), why)), s.allowEviction(why), s.lowerGuarantee(why)}
	case events.OverQuota:
		if why.NodeGroup != "" {
			return []remedy{s.raiseNodeGroupLimit(why), s.await(ceilingHolders(s.Cluster, s.gang(), why)), s.raisePriority()}
		}
		return []remedy{s.raiseQuota(why), s.await(quotaHolders(s.Cluster, s.gang(), why)), s.raisePriority(), s.allowEviction(why), s.lowerGuarantee(why)}
	case events.OverResourceQuota:
		return []remedy{s.raiseResourceQuota(why)}
	case events.NotMoved:
		return s.towardsMove(why)
	case events.NotFirst, events.Backlog:
		_, ahead := obstaclesOf(s.Cluster, s.gang(), why)
		return []remedy{s.raisePriority(), s.allowOvertaking(why), s.await(ahead)}
	case events.NoRoom, events.SearchRanOut:
		if v := newSurvey(s.Cluster, s.gang(), why); v != nil {
			return slices.Concat([]remedy{s.uncordon(v), s.clearFaults(v), s.repair(v), s.addNodes(v), s.await(v.occupants()), s.raisePriority()}, s.underCeilings(why),
				[]remedy{s.tolerate(v), s.softenNetwork(), s.lowerMinimum(why)})
		}
	case events.OthersAnnounced:
		return s.besideAnnounced(why)
	case events.GroupMissing:
		return []remedy{s.createGroup()}
	case events.TooFewPods:
		return []remedy{s.createPods(why), s.lowerMinimum(why)}
	case events.PodStranded, events.NodeLost:
		return []remedy{s.finishDeletions()}
	case events.SchedulingGates:
		return []remedy{s.liftSchedulingGates()}
	case events.Unsupported:
		return []remedy{s.dropUnsupported(why)}
	case events.WorkersNotReady:
		return []remedy{s.readyWorkers()}
	default:
	}
	return nil
}

// patch is a kubectl command.
func patch(resource, namespace, name, merge string, flags ...string) []string {
	if namespace != "" {
		flags = append(flags, "--namespace="+namespace)
	}
	return slices.Concat([]string{"kubectl", "patch", resource + "/" + name, "--type=merge", "--patch=" + merge}, flags)
}

const (
	queues       = "queues." + scheduling.GroupName
	podGroups    = "podgroups." + scheduling.GroupName
	nativeGroups = "podgroups." + native.GroupName
)

func (s *search) editQueue(name string, edit func(*events.Queue)) {
	if queue := s.ExistingQueue(name); queue != nil { // the step that creates it may have been left out
		edited := *queue.Queue
		edit(&edited)
		s.Apply(&edited)
	}
}

// editGroup is a change to the spec of the gang's PodGroup.
func (s *search) editGroup(text, spec string, edit func(*events.PodGroup)) Change {
	return s.patchGroup(text, `{"spec":`+spec+`}`, edit)
}

func (s *search) patchGroup(text, merge string, edit func(*events.PodGroup)) Change {
	resource := podGroups
	name, isNative := events.GroupNameInAPI(s.key.Name)
	if isNative {
		resource = nativeGroups
	}
	var commands [][]string
	if !s.planned {
		commands = append(commands, patch(resource, s.key.Namespace, name, merge))
	}
	return Change{Text: text, Commands: commands, apply: func() {
		if group := s.gang().Declared(); group != nil {
			edited := *group
			edit(&edited)
			s.Apply(&edited)
		}
	}}
}

func (s *search) editPods(pods []*cluster.Pod, edit func(*events.Pod)) {
	var facts []events.Event
	for _, pod := range pods {
		edited := *pod.Pod
		edit(&edited)
		facts = append(facts, &edited)
	}
	s.Apply(facts...)
}

func (s *search) createQueue(name string) remedy {
	return single(Change{Text: "create queue " + name, apply: func() {
		s.Apply(&events.Queue{Object: s.NewObject("", name), QueuePolicy: events.QueuePolicy{Parent: events.RootQueue, Weight: 1}})
	}})
}

func (s *search) openQueue(name string) remedy {
	return single(Change{
		Text: "open queue " + name, Commands: [][]string{patch(queues, "", name, `{"status":{"state":"Open"}}`, "--subresource=status")},
		apply: func() {
			s.editQueue(name, func(queue *events.Queue) { queue.Status.State = scheduling.QueueStateOpen })
		},
	})
}

func (s *search) allowOvertaking(why *events.Reason) remedy {
	if why.Cause != events.NotFirst {
		return remedy{}
	}
	return single(Change{
		Text:     fmt.Sprintf("let gangs of queue %s overtake each other", why.Name),
		Commands: [][]string{patch(queues, "", why.Name, `{"spec":{"dequeueStrategy":"traverse"}}`)},
		apply:    func() { s.editQueue(why.Name, func(queue *events.Queue) { queue.FIFO = false }) },
	})
}

// raiseQuota counts from the queue's present use, in the largest unit that divides all of the gang's requests.
func (s *search) raiseQuota(why *events.Reason) remedy {
	gang, queue, limit := s.gang(), s.Queues[why.Name], why.Limit[0]
	used, own := queue.Total.Used.Get(limit.Name), asks(gang, limit.Name)
	unit, all := unitOf(gang, limit.Name), int64(0)
	for _, other := range queue.Family() {
		all += asks(other, limit.Name)
	}
	if gang.Destination() != "" {
		all += own + brought(gang, limit.Name)
	}
	if len(why.Owners) > 0 {
		all += limit.Value // the guarantees may take up to all of it
	}
	if unit == 0 {
		return remedy{}
	}
	return remedy{first: int(own / unit), most: int(all/unit + 1), sized: func(size int) Change {
		raised := events.Amount{Name: limit.Name, Value: max(limit.Value, used+int64(size)*unit)}
		return Change{
			Text:     fmt.Sprintf("raise the capability of queue %s to %s", why.Name, reason.Amounts(events.Resources{raised})),
			Commands: [][]string{patch(queues, "", why.Name, fmt.Sprintf(`{"spec":{"capability":%s}}`, events.JSON(events.Resources{raised}.List())))},
			apply: func() {
				s.editQueue(why.Name, func(queue *events.Queue) { queue.Capability = replaced(queue.Capability, raised) })
			},
		}
	}}
}

func gcd(a, b int64) int64 {
	if b == 0 {
		return a
	}
	return gcd(b, a%b)
}

// raisePriority goes through the classes that exist, but not those that Kubernetes keeps for itself.
func (s *search) raisePriority() remedy {
	const highestForUsers = 1_000_000_000
	if events.IsNativeGroup(s.key.Name) {
		return remedy{} // its class cannot be changed
	}
	now := s.Priority(s.gang())
	higher := cluster.Where(cluster.All[*events.PriorityClass](s.State), func(class *events.PriorityClass) bool {
		return class.Value > now && class.Value <= highestForUsers
	})
	slices.SortFunc(higher, func(a, b *events.PriorityClass) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Name, b.Name))
	})
	return remedy{first: len(higher), most: len(higher), sized: func(size int) Change {
		name := higher[size-1].Name
		return s.editGroup("give it the priority class "+name, fmt.Sprintf(`{"priorityClassName":%s}`, events.JSON(name)),
			func(group *events.PodGroup) { group.PriorityClass = name })
	}}
}

// lowerMinimum leaves alone a PodGroup that has an owner, who would put the minimum back.
func (s *search) lowerMinimum(why *events.Reason) remedy {
	group := s.gang().Group
	if group.Owner != nil || why.Spare {
		return remedy{}
	}
	return remedy{first: why.Need - why.Have, most: group.MinMember - 1, sized: func(size int) Change {
		minimum := group.MinMember - size
		field, spec := s.minimumField()
		return s.editGroup(fmt.Sprintf("lower its %s to %d", field, minimum), fmt.Sprintf(spec, minimum),
			func(group *events.PodGroup) { group.MinMember = minimum })
	}}
}

// minimumField returns what the API of the gang's PodGroup calls its minimum, and the format of a spec that sets it.
func (s *search) minimumField() (name, spec string) {
	if events.IsNativeGroup(s.key.Name) {
		return "minCount", `{"schedulingPolicy":{"gang":{"minCount":%d}}}`
	}
	return "minMember", `{"minMember":%d}`
}

func (s *search) softenNetwork() remedy {
	network := s.gang().Group.Network
	if network == nil || network.Mode == scheduling.SoftNetworkTopologyMode {
		return remedy{}
	}
	return single(s.editGroup("make its networkTopology soft", `{"networkTopology":{"mode":"soft"}}`, func(group *events.PodGroup) {
		group.Network = network.DeepCopy()
		group.Network.Mode = scheduling.SoftNetworkTopologyMode
	}))
}

func (s *search) createGroup() remedy {
	if ref.GetsAutomaticGroup(s.gang()) {
		return remedy{}
	}
	size := s.gang().Tally.Unbound() + s.gang().Tally.Placed()
	field, _ := s.minimumField()
	return single(Change{Text: fmt.Sprintf("create PodGroup %s with %s %d", ref.OfGroup(s.key.Name).Name, field, size), apply: func() {
		s.Apply(&events.PodGroup{Object: s.NewObject(s.key.Namespace, s.key.Name), Created: s.Now, Queue: scheduling.DefaultQueue, MinMember: size})
	}})
}

// createPods needs a pod to copy.
func (s *search) createPods(why *events.Reason) remedy {
	like := podsOf(s.gang(), func(pod *cluster.Pod) bool { return why.Name == "" || pod.Role == why.Name })
	lacking := why.Need - why.Have
	if len(like) == 0 || lacking > maxWork/2 {
		return remedy{}
	}
	model := like[len(like)-1].Pod
	return single(Change{Text: fmt.Sprintf("create %s like %s", reason.Count(lacking, "more pod"), model.Name), apply: func() {
		if now := s.Why(s.gang()); now != nil && now.Cause == events.OverResourceQuota {
			return // the API server refuses them
		}
		var pods []events.Event
		for i := range lacking {
			pods = append(pods, s.Replacement(model, fmt.Sprint(model.Name, "-", i)))
		}
		s.Apply(pods...)
	}})
}

func (s *search) liftSchedulingGates() remedy {
	isGated := func(pod *cluster.Pod) bool { return pod.Gated }
	gated := podsOf(s.gang(), isGated)
	change := Change{Text: "remove the scheduling gates of " + someOf(gated), apply: func() {
		s.editPods(podsOf(s.gang(), isGated), func(pod *events.Pod) { pod.Gated = false })
	}}
	for _, pod := range gated {
		if !trial.IsMadeUp(pod.Object) {
			change.Commands = append(change.Commands, patch("pod", pod.Namespace, pod.Name, `{"spec":{"schedulingGates":null}}`))
		}
	}
	return single(change)
}

func (s *search) dropUnsupported(why *events.Reason) remedy {
	return single(Change{Text: "submit it again without " + why.Name, apply: func() {
		s.editPods(podsOf(s.gang(), func(pod *cluster.Pod) bool { return pod.Needs.Unsupported == why.Name }), func(pod *events.Pod) { pod.Needs.Unsupported = "" })
	}})
}

func (s *search) readyWorkers() remedy {
	return single(Change{Text: "get " + someOf(podsOf(s.gang(), isUnreadyWorker)) + " Ready", apply: func() {
		s.editPods(podsOf(s.gang(), isUnreadyWorker), func(pod *events.Pod) { pod.Ready, pod.Phase = true, corev1.PodRunning })
	}})
}

func someOf(pods []*cluster.Pod) string {
	return screen.SomeOf(pods, func(pod *cluster.Pod) string { return pod.Name })
}

// isNotToEnd reports whether a blocker is a service, or a part of the workload that asks.
func (s *search) isNotToEnd(b Blocker) bool {
	gang := s.Gangs[b.gang]
	if gang == nil {
		pod, _ := s.Fact(b.pod).(*events.Pod)
		return pod != nil && pod.Lasting && !pod.Deleting
	}
	return s.own.Has(b.gang) || len(cluster.Where(maps.Values(gang.Pods), (*cluster.Pod).Stays)) > 0
}

func (s *search) await(blockers []Blocker) remedy {
	const mostWorthWaitingFor = 32
	blockers = slices.DeleteFunc(slices.Clone(blockers), s.isNotToEnd)
	return listed(blockers[:min(len(blockers), mostWorthWaitingFor)], func(ending []Blocker) Change {
		return Change{Text: "wait for the end of " + screen.SomeOf(ending, func(b Blocker) string { return b.nameFrom(s.key.Namespace) }), Await: ending, apply: func() {
			for _, b := range ending {
				if gang := s.Gangs[b.gang]; gang != nil {
					s.Delete(gang)
				} else {
					s.Apply(&events.Gone{UID: b.pod})
				}
			}
		}}
	})
}
