package cluster_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// dice make events about so few objects that they keep meeting, in any order.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) chance() bool { return d.IntN(3) == 0 }

func (d dice) resources() events.Resources {
	return gpus(d.IntN(3)).Plus(events.Resources{{Name: widget, Value: 1}}, d.IntN(4)/3)
}

// requests has one of "pods", as those of every real pod do.
func (d dice) requests() events.Resources { return d.resources().Plus(onePod, 1) }

var onePod = events.Resources{{Name: corev1.ResourcePods, Value: 1}}

func (d dice) event(now time.Time) events.Event {
	// The gang "mpi" is an MPIJob's and "torch" a PyTorchJob's. Each name of a node, queue or PodGroup has two UIDs.
	again := pick(d, "", "", "", "#2")
	n, q, g, p := pick(d, "n", "m"), pick(d, "root", "q", "r"), pick(d, "mpi", "torch"), pick(d, "a", "b", "c", "d")
	torch := &events.Job{Object: object("job/torch"), Kind: events.KindPyTorch}
	switch d.IntN(16) {
	case 0:
		return node(n+again, d.resources())
	case 1:
		if q == "root" {
			return queue(q+again, "")
		}
		return with(queue(q+again, pick(d, "root", "q", "r")), func(q *events.Queue) { q.Capability = d.resources() })
	case 2, 3:
		return with(group(g+again, q, d.IntN(3)), ownedBy(map[string]events.JobKind{"mpi": events.KindMPI, "torch": events.KindPyTorch}[g]))
	case 4:
		return pick[events.Event](d, torch, mpiJob("mpi", 2), with(mpiJob("mpi", 1), func(j *events.MPIJob) { j.Job = nil }))
	case 5:
		return with(launcher("mpi", d.chance()), func(l *events.Launcher) { l.Object = object("launcher/mpi" + again) })
	case 6, 7:
		return gone(pick(d, "node/"+n+again, "queue/"+q+again, "group/"+g+again, "launcher/mpi"+again, "job/"+g, "pod/"+p, "pod/"+p))
	case 8:
		return phase(g+again, pick(d, scheduling.PodGroupPending, scheduling.PodGroupRunning, scheduling.PodGroupCompleted))
	case 9:
		hold := events.Hold{Template: events.Template{Needs: events.Needs{Requests: d.requests()}}, Count: 1, Nodes: []string{n}}
		return pick(d, assign(g, p, n), assign(g, p, n), &events.Placement{Group: object("group/" + g)}, &events.Placement{Group: object("group/" + g), Queue: q, Holds: []events.Hold{hold}})
	case 10:
		id := object("group/" + g + again)
		return pick[events.Event](d, &events.Reservation{Group: id, Amounts: d.resources()}, &events.Wait{Group: id, Why: pick(d, nil, &events.Reason{})},
			&events.Warning{Group: id, Reason: "Odd", Message: "odd"}, &events.Release{Launcher: object("launcher/mpi" + again)}, &events.Move{Group: id, Queue: q},
			&events.Run{Job: object("job/" + g), History: pick(d, nil, []events.Milestone{{}})})
	case 11:
		return pick[events.Event](d, quarantine(pick(d, "group/"+g+again, "job/"+g), now.Add(10*time.Second)), &events.Synced{}, &events.Lead{Service: events.Watcher})
	}
	return pod(p, pick(d, g, g, g, ""), on(pick(d, n, "")), as(pick(d, "ps", "worker")), pick(d, workerOf("mpi"), launcherOf("mpi"), func(*events.Pod) {}),
		in(pick(d, corev1.PodPending, corev1.PodRunning, corev1.PodRunning, corev1.PodSucceeded, corev1.PodFailed)), func(p *events.Pod) {
			p.Needs.Requests, p.Priority, p.Ready, p.Deleting, p.Lasting = d.requests(), d.Int32N(3), d.chance(), d.IntN(6) == 0, d.chance()
			if p.Node != "" && p.Group != "" && d.chance() {
				p.Charge = events.Charge{Queue: q, Group: pick(d, "mpi", "torch")}
			}
		})
}

// afterEachMessage checks the states of many random logs.
func afterEachMessage(t *testing.T, check func(dice, *cluster.State) error) {
	t.Helper()
	for seed := range uint64(150) {
		d, state := dice{rand.New(rand.NewPCG(seed, 0))}, cluster.New()
		var told bytes.Buffer
		for i := range 80 {
			message := events.Message{Time: noon.Add(time.Duration(i) * time.Second)}
			for range 1 + d.IntN(3) {
				event := d.event(message.Time)
				message.Events = append(message.Events, event)
				fmt.Fprintf(&told, "%d %T %s\n", i, event, events.JSON(event))
			}
			state.Fold(message)
			if err := check(d, state); err != nil {
				t.Fatalf("seed %d: %v\nafter\n%s", seed, err, &told)
			}
		}
	}
}

// describe has a line for each entry of the state, in order.
func describe(s *cluster.State) (lines []string) {
	add := func(what string, parts ...any) {
		lines = append(lines, what+" "+strings.ReplaceAll(string(events.JSON(parts)), "null", "{}"))
	}
	add("state", s.Synced, s.Capacity, s.Foreign, s.Binding, s.Size(), s.QuarantineEnds())
	for name, n := range s.Nodes {
		add("node "+name, n.Node, n.Used, n.Lasting, len(n.Members))
	}
	for _, p := range s.Pods {
		add("pod "+p.Name, p.Pod, p.Stage, p.Assignment, p.Gang != nil)
	}
	for key, g := range s.Gangs {
		add("gang "+key.Name, g.Group, g.Queue(), len(g.Pods), g.Job != nil, g.Tally, g.Launchers, g.Roles, g.Running, g.Ready, g.Load, g.Phase, g.Placement, g.Reservation, g.Wait, g.Warning)
		if g.Group != nil {
			add("priority "+key.Name, s.Priority(g))
		}
	}
	for name, q := range s.Queues {
		add("queue "+name, q.Queue, q.Up != nil, q.InCycle, len(q.Children), len(q.Gangs), len(q.Orphans), q.Load, q.Total, q.Groups)
	}
	for uid, j := range s.Jobs {
		add("job "+string(uid), j.Job, j.MPI, j.LauncherJob, len(j.Pods), j.Gang != nil, j.ReadyWorkers, j.Run, j.Release)
	}
	slices.Sort(lines)
	return lines
}

func differences(got, want []string) error {
	if slices.Equal(got, want) {
		return nil
	}
	only := func(a, b []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) }), "\n")
	}
	return fmt.Errorf("got\n%s\nwant\n%s", only(got, want), only(want, got))
}

// shuffled returns a snapshot in an order that it could have, and that depends on the seed alone.
func (d dice) shuffled(snapshot []events.Event) log {
	facts := 0
	for facts < len(snapshot) {
		if _, is := snapshot[facts].(events.Fact); !is {
			break
		}
		facts++
	}
	for _, part := range [][]events.Event{snapshot[:facts], snapshot[facts:]} {
		byText := map[string]events.Event{}
		for _, event := range part {
			byText[event.Subject()+string(events.JSON(event))] = event
		}
		texts := slices.Sorted(maps.Keys(byText))
		for i, at := range d.Perm(len(part)) {
			part[i] = byText[texts[at]]
		}
	}
	return snapshot
}

func TestStateDependsOnTheLatestEventsAlone(t *testing.T) {
	t.Parallel()
	afterEachMessage(t, func(d dice, state *cluster.State) error {
		return differences(describe(state), describe(d.shuffled(state.Snapshot()).fold()))
	})
}

func TestNothingIsLeftOfWhatHasGone(t *testing.T) {
	t.Parallel()
	afterEachMessage(t, func(d dice, state *cluster.State) error {
		if d.IntN(40) > 0 {
			return nil
		}
		for _, event := range d.shuffled(state.Snapshot()) {
			switch event := event.(type) {
			case events.Fact:
				fold(state, &events.Gone{UID: event.Identity().UID})
			case *events.Placement:
				fold(state, &events.Placement{Group: event.Group})
			}
		}
		fold(state, &events.Lead{Service: events.Watcher})
		return differences(describe(state), describe(cluster.New()))
	})
}

// totals are sums by what they are of. None is empty.
type totals map[string]events.Resources

func (t totals) add(what string, amounts events.Resources) {
	if t[what] = t[what].Plus(amounts, 1); len(t[what]) == 0 {
		delete(t, what)
	}
}

func (t totals) lines() (lines []string) {
	for what, amounts := range t {
		lines = append(lines, fmt.Sprint(what, amounts))
	}
	slices.Sort(lines)
	return lines
}

// recount sums the totals anew, from the facts and the placements.
func recount(s *cluster.State) totals {
	sums, mentioned, queueOf := totals{}, onePod, map[string]string{}
	for fact := range s.Facts() {
		switch fact := fact.(type) {
		case *events.Node:
			sums.add("capacity", fact.Allocatable)
			mentioned = mentioned.Plus(fact.Allocatable, 1)
		case *events.Queue:
			mentioned = mentioned.Plus(fact.Capability, 1)
		case *events.PodGroup:
			queueOf[fact.Name] = fact.Queue
		}
	}
	// Room pins the charge: that of a placement, and above all that of a bound pod.
	for key, gang := range s.Gangs {
		if gang.Placement != nil && gang.Placement.Queue != "" && len(gang.Used) > 0 {
			queueOf[key.Name] = gang.Placement.Queue
		}
	}
	for fact := range s.Facts() {
		if p, is := fact.(*events.Pod); is && p.Charge.Queue != "" && p.Phase != corev1.PodSucceeded && p.Phase != corev1.PodFailed {
			queueOf[p.Group] = p.Charge.Queue
		}
	}
	count := func(node, gang string, requests events.Resources) {
		requests = slices.DeleteFunc(slices.Clone(requests), func(a events.Amount) bool { return mentioned.Get(a.Name) == 0 })
		kind := "asked of "
		if node != "" {
			kind = "used of "
			sums.add(kind+node, requests)
		}
		if gang == "" && node != "" {
			sums.add("foreign", requests)
		} else if queue, exists := queueOf[gang]; exists && (node != "" || gangOf(s, gang).Group != nil) {
			sums.add(kind+queue, requests)
			for above := range s.Lineage(queue) {
				sums.add(kind+"all under "+above.Name, requests)
			}
		}
	}
	for fact := range s.Facts() {
		if p, is := fact.(*events.Pod); is && p.Phase != corev1.PodSucceeded && p.Phase != corev1.PodFailed && (p.Node != "" || !p.Deleting) {
			count(nodeOf(s, p), p.Group, p.Needs.Requests)
		}
	}
	for key, gang := range s.Gangs {
		for _, hold := range gang.Holds() {
			count(hold.Nodes[0], key.Name, hold.Needs.Requests)
		}
	}
	return sums
}

func nodeOf(s *cluster.State, p *events.Pod) string {
	if gang := gangOf(s, p.Group); p.Node == "" && gang != nil && gang.Placement != nil {
		for _, member := range gang.Placement.Members {
			if member.Pod == p.UID {
				return member.Node
			}
		}
	}
	return p.Node
}

func TestTotalsEqualARecount(t *testing.T) {
	t.Parallel()
	afterEachMessage(t, func(_ dice, state *cluster.State) error {
		kept := totals{}
		kept.add("capacity", state.Capacity)
		kept.add("foreign", state.Foreign)
		for name, n := range state.Nodes {
			kept.add("used of "+name, n.Used)
		}
		for name, q := range state.Queues {
			kept.add("used of "+name, q.Used)
			kept.add("asked of "+name, q.Asked)
			if q.Queue != nil {
				kept.add("used of all under "+name, q.Total.Used)
				kept.add("asked of all under "+name, q.Total.Asked)
			}
		}
		return differences(kept.lines(), recount(state).lines())
	})
}
