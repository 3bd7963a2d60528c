package chronicle_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/internal/ui/chronicle"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/nodepools"
)

const plenty = 1 << 20

func chronicleOf(t *testing.T, s *sim.Sim, changes int) *chronicle.Chronicle {
	t.Helper()
	c := chronicle.New(changes)
	for _, record := range s.Log {
		message, err := record.Decode()
		if err != nil {
			t.Fatal(err)
		}
		c.Fold(message)
	}
	return c
}

func gang(name, queue string, pods, gpus int) []metav1.Object {
	group := sim.PodGroup(name, pods)
	group.Spec.Queue = queue
	objects := []metav1.Object{group}
	for i := range pods {
		objects = append(objects, sim.Pod(fmt.Sprint(name, "-", i), name, "worker", fmt.Sprint("gpu=", gpus)))
	}
	return objects
}

// picture has a line for each gang, node and queue.
type picture map[string]string

func pictureOfState(state *cluster.State) picture {
	p, shares := picture{}, nodepools.New(state).Usable().Shares
	for _, gang := range state.Gangs {
		if state.Milestone(gang) != cluster.GangFinished {
			p["gang "+gang.Key.Name] = state.Milestone(gang).String()
		}
	}
	for name, node := range state.Nodes {
		if node.Node != nil {
			p["node "+name] = fmt.Sprint(node.Used.Get(sim.GPU), " of ", node.Allocatable.Get(sim.GPU))
		}
	}
	for name, queue := range state.Queues {
		if queue.Queue != nil && name != events.RootQueue {
			p["queue "+name] = fmt.Sprint(queue.Total.Used.Get(sim.GPU), " of ", shares.Of(queue).Get(sim.GPU))
		}
	}
	return p
}

func pictureAt(c *chronicle.Chronicle, at chronicle.Instant) picture {
	p, view := picture{}, chronicle.Viewpoint{At: at, Resource: sim.GPU}
	for _, gang := range c.Gangs(chronicle.GangQuery{Viewpoint: view, Selection: chronicle.Selection{Limit: plenty}, From: at + 1}).Gangs {
		p["gang "+gang.Name] = gang.Milestone.String()
	}
	for _, node := range c.NodeMap(view).Nodes {
		var used int64
		for _, tenant := range node.Tenants {
			used += tenant.Amount
		}
		p["node "+node.Name] = fmt.Sprint(used, " of ", node.Allocatable)
	}
	for _, queue := range c.Overview(view, c.End).Queues {
		p["queue "+queue.Name] = fmt.Sprint(queue.Used, " of ", queue.Share)
	}
	return p
}

// randomHistory lets gangs, their members and nodes come and go under names that recur. It is too short for a reservation.
func randomHistory(seed uint64) (*sim.Sim, map[chronicle.Instant]picture) {
	s, random, pictures := sim.New(events.DefaultSettings()), rand.New(rand.NewPCG(seed, 0)), map[chronicle.Instant]picture{}
	s.Apply(sim.Queue("team", "gpu=12"))
	existing := map[string][]metav1.Object{}
	for range 150 {
		name := fmt.Sprint("g", random.IntN(10))
		objects := gang(name, []string{"default", "team", "missing"}[random.IntN(3)], 1+random.IntN(3), 1+random.IntN(6))
		if random.IntN(3) == 0 {
			name = fmt.Sprint("n", random.IntN(6))
			objects = []metav1.Object{sim.Node(name, "gpu=8")}
		}
		if old := existing[name]; len(old) == 0 {
			s.Apply(objects...)
			existing[name] = objects
		} else {
			random.Shuffle(len(old), func(i, j int) { old[i], old[j] = old[j], old[i] })
			kept := random.IntN(len(old))
			s.Delete(old[kept:]...)
			existing[name] = old[:kept]
		}
		pictures[chronicle.InstantOf(s.State.Now)] = pictureOfState(s.State)
		s.Advance(1001 * time.Millisecond)
	}
	return s, pictures
}

func TestThePastIsWhatTheStateWas(t *testing.T) {
	for seed := range uint64(20) {
		s, pictures := randomHistory(seed)
		for _, memory := range []int{plenty, 400} {
			c, checked := chronicleOf(t, s, memory), 0
			for _, at := range slices.Sorted(maps.Keys(pictures)) {
				if at < c.Start {
					continue
				}
				if checked++; !reflect.DeepEqual(pictureAt(c, at), pictures[at]) {
					t.Fatalf("seed %d, memory %d, at %d:\n got %v\nwant %v", seed, memory, at, pictureAt(c, at), pictures[at])
				}
			}
			if checked == 0 || (checked == len(pictures)) != (memory == plenty) {
				t.Errorf("with a memory of %d changes, %d of %d moments are remembered", memory, checked, len(pictures))
			}
		}
	}
}

func TestACheckpointGivesTheSamePresent(t *testing.T) {
	for seed := range uint64(20) {
		s, _ := randomHistory(seed)
		c := chronicle.New(plenty)
		c.Fold(events.Message{Sequence: s.State.Sequence, Events: s.State.Snapshot()})
		c.Fold(events.Message{Sequence: s.State.Sequence + 1, Time: s.State.Now})
		if got, want := pictureAt(c, c.End), pictureOfState(s.State); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}

func TestJobThatIsCleanedUpDoesNotWaitAgain(t *testing.T) {
	s := sim.New(events.DefaultSettings())
	job := &events.Job{Object: events.Object{UID: "job", Namespace: sim.Namespace, Name: "g"}, Kind: events.KindVolcano}
	objects := gang("g", "default", 2, 1)
	objects[0].SetOwnerReferences([]metav1.OwnerReference{{APIVersion: batch.SchemeGroupVersion.String(), Kind: "Job", Name: "g", UID: job.UID, Controller: new(true)}})
	s.Apply(append(objects, sim.Node("n", "gpu=8"))...)
	c := chronicleOf(t, s, plenty)
	c.Fold(events.Message{Time: s.State.Now.Add(time.Second), Events: []events.Event{
		job, &events.Run{Job: job.Object, History: []events.Milestone{{Phase: batch.Completing}}}, &events.Gone{UID: objects[1].GetUID()},
	}})
	if overview := c.Overview(chronicle.Viewpoint{At: c.End}, c.End); overview.Waiting+overview.Running > 0 {
		t.Errorf("%d gangs wait and %d run, want none", overview.Waiting, overview.Running)
	}
}

func TestReservedRoomIsOnTheMap(t *testing.T) {
	s := sim.New(events.DefaultSettings())
	s.Apply(sim.Node("a", "gpu=8"), sim.Node("b", "gpu=8"))
	s.Apply(gang("small", "default", 1, 1)...)
	s.Apply(gang("large", "default", 2, 8)...)
	s.Advance(events.DefaultSettings().HoldAfter + time.Minute)
	c := chronicleOf(t, s, plenty)
	chart := c.NodeMap(chronicle.Viewpoint{At: c.End, Resource: sim.GPU})
	var got []string
	for _, node := range chart.Nodes {
		for _, tenant := range node.Tenants {
			got = append(got, fmt.Sprint(chart.Gangs[tenant.Gang].Name, " ", tenant.Amount, " ", tenant.Held))
		}
	}
	if slices.Sort(got); !slices.Equal(got, []string{"large 8 true", "small 1 false"}) {
		t.Errorf("the tenants are %q, want the small gang, and the free node held for the large one", got)
	}
}

func TestGangsAreOrderedAndFiltered(t *testing.T) {
	s := sim.New(events.DefaultSettings())
	child := sim.Queue("child")
	child.Spec.Parent = "parent"
	s.Apply(sim.Node("n", "gpu=8"), sim.Queue("parent"), child)
	for _, objects := range [][]metav1.Object{
		gang("done", "default", 1, 1), gang("old-runner", "child", 1, 1), gang("old-waiter", "child", 1, 9),
		gang("new-runner", "default", 1, 1), gang("new-waiter", "missing", 1, 1),
	} {
		s.Apply(objects...)
		s.Advance(time.Second)
	}
	s.Delete(gang("done", "default", 1, 1)...)
	c := chronicleOf(t, s, plenty)
	for selection, want := range map[chronicle.Selection]string{
		{Limit: 9}:                       "old-waiter new-waiter new-runner old-runner done",
		{Limit: 2, Offset: 1}:            "new-waiter new-runner",
		{Limit: 2, Offset: 50}:           "old-runner done",
		{Limit: 9, Queue: "parent"}:      "old-waiter old-runner",
		{Limit: 9, Queue: "missing"}:     "new-waiter",
		{Limit: 9, Milestone: "waiting"}: "new-waiter",
		{Limit: 9, Text: " Default/NEW"}: "new-waiter new-runner",
	} {
		var names []string
		for _, gang := range c.Gangs(chronicle.GangQuery{Viewpoint: chronicle.Viewpoint{At: c.End}, Selection: selection}).Gangs {
			names = append(names, gang.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%+v gives %q, want %q", selection, got, want)
		}
	}
}

func TestLeaderWaitsForItsWorkersOnceTheyCouldFit(t *testing.T) {
	s := sim.New(events.DefaultSettings())
	group, leader := sim.PodGroup("chat-0-abc", 1), sim.Pod("chat-0", "chat-0-abc", "", "gpu=8")
	group.Spec.MinResources = new(sim.Resources("gpu=16"))
	group.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "chat-0", UID: "leader", Controller: new(true)}}
	leader.Labels = map[string]string{ref.SetNameLabel: "chat", ref.ReplicaLabel: "0"}
	for _, step := range []struct {
		objects []metav1.Object
		want    string
	}{
		{[]metav1.Object{sim.Node("a", "gpu=8"), group, leader}, "leaderworkerset/chat:0 bound "},
		{[]metav1.Object{sim.Node("b", "gpu=8")}, "leaderworkerset/chat:0 admitted AnnouncedPods"},
		{[]metav1.Object{sim.Pod("chat-0-1", "chat-0-abc", "", "gpu=8")}, "leaderworkerset/chat:0 bound "},
	} {
		s.Apply(step.objects...)
		c := chronicleOf(t, s, plenty)
		gangs := c.Gangs(chronicle.GangQuery{Viewpoint: chronicle.Viewpoint{At: c.End}, Selection: chronicle.Selection{Limit: 9, Text: "lws/chat"}}).Gangs
		if len(gangs) != 1 || fmt.Sprint(gangs[0].Job, " ", gangs[0].Milestone, " ", gangs[0].Cause) != step.want {
			t.Fatalf("the page has %+v, want %q", gangs, step.want)
		}
	}
}
