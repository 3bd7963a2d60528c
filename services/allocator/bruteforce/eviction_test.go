package bruteforce

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/internal/sim"
)

const (
	noPlan    fault = "a legal plan exists, and none was made"
	illegal   fault = "the victims may not all be evicted"
	inVain    fault = "the gang's seats break a rule once the victims have gone"
	misnamed  fault = "a gang is listed as whole and is not, or the other way round"
	needless  fault = "the gang fits, and evicts all the same"
	leastPart       = 97 // percent of the plans
)

// One contest in crowdEvery has so many bystanders.
const crowdEvery, crowd = 5, 130

// eviction is what Muster made of a contest.
type eviction struct {
	victims, whole podSet
	seats          layout
	replay         func() error
}

func (c *contest) fault(e eviction, legal []podSet, best podSet) fault {
	var emptied podSet
	for gang := range c.Gangs {
		if pods := c.ofGang(gang); pods&^e.victims == 0 {
			emptied |= pods
		}
	}
	switch p := c.without(e.victims); {
	case e.victims == 0 && best != 0:
		return noPlan
	case e.victims == 0:
		return none
	case !slices.Contains(legal, e.victims):
		return illegal
	case p == nil || !p.makesMinimum(&e.seats) || !p.canReach(e.seats):
		return inVain
	case e.whole != emptied:
		return misnamed
	case best == 0:
		return needless
	}
	return none
}

func TestVictimsAreFoundExactlyWhenThereIsALegalPlan(t *testing.T) {
	var lock sync.Mutex
	var plans, reclaims, hopeless, least, graver, excess, worst int
	forEachSeed(func(seed uint64) {
		c := generateContest(seed)
		legal := c.legalSets()
		best, exists := c.cheapest(legal)
		e := askForVictims(c, seed%crowdEvery == 1)
		if found := c.fault(e, legal, best); found != none {
			t.Errorf("-seed %d -problems 1: %s\nvictims %b, cheapest %b, shares %v of %s", seed, found, e.victims, best, c.shares(), c)
			return
		}
		if seed%(10*replayEvery) == 0 {
			if err := e.replay(); err != nil {
				t.Errorf("-seed %d -problems 1: %v", seed, err)
			}
		}
		lock.Lock()
		defer lock.Unlock()
		if !exists && len(legal) > 1 {
			hopeless++
		}
		if best == 0 {
			return
		}
		if plans++; e.victims&c.where(func(_ runningMember, g runningGang) bool { return g.Team != 0 }) != 0 {
			reclaims++
		}
		got, want := c.cost(e.victims, c.shares()), c.cost(best, c.shares())
		if slices.Equal(got, want) {
			least++
		} else if got[0] > want[0] {
			graver++
		}
		more := max(0, e.victims.len()-best.len())
		excess, worst = excess+more, max(worst, more)
	})
	t.Logf("%d problems: %d have a plan, of which %d reclaim; %d have victims and no plan", *problems, plans, reclaims, hopeless)
	t.Logf("%d plans cost the least, and %d have a graver victim than that; pods beyond the least plan's: %.3f on average, %d at worst",
		least, graver, float64(excess)/float64(max(1, plans)), worst)
	if count := int(*problems); count >= 1000 && (reclaims < count/10 || plans-reclaims < count/10 || hopeless < count/10) {
		t.Errorf("the problems prove little: many should preempt, many reclaim, and many have no plan")
	} else if count >= 1000 && 100*least < leastPart*plans {
		t.Errorf("fewer than %d%% of the plans cost the least", leastPart)
	}
}

func askForVictims(c *contest, crowded bool) eviction {
	evicting := settings
	evicting.Evict = true
	s, members, running := sim.New(evicting), c.memberObjects(), c.runningObjects()
	s.Paused = true
	objects := slices.Concat(c.clusterObjects()[1:], c.policyObjects(), []metav1.Object{c.podGroup()})
	for _, pod := range slices.Concat(running, slices.Concat(members...)) {
		objects = append(objects, pod)
	}
	if crowded {
		objects = append(objects, c.bystanders()...)
	}
	s.Apply(objects...)

	e, gang := eviction{replay: s.Verify}, s.State.Gangs[ourGang]
	for _, victim := range gang.Victims() {
		for i, pod := range running {
			if slices.Contains(victim.Pods, pod.UID) {
				if e.victims |= 1 << i; victim.Whole {
					e.whole |= 1 << i
				}
			}
		}
	}
	if gang.Reservation == nil {
		return e
	}
	for _, seat := range gang.Reservation.Seats {
		kind := slices.IndexFunc(members, func(pods []*corev1.Pod) bool {
			return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == seat.Pod })
		})
		e.seats[kind][slices.IndexFunc(c.Nodes, func(n node) bool { return n.Name == seat.Node })]++
	}
	return e
}

// bystanders are a gang that uses no GPU and may not be evicted, and so must make no difference.
func (c *contest) bystanders() []metav1.Object {
	group := sim.PodGroup("bystanders", 1)
	group.Spec.Queue = teamName(len(c.Teams) - 1)
	objects := []metav1.Object{group}
	for i := range crowd {
		pod := sim.Pod(fmt.Sprint("bystander-", i), group.Name, "")
		pod.Labels, pod.Spec.Priority = nil, new(int32(preemptorPriority))
		pod.Spec.NodeName, pod.Status.Phase = c.Nodes[i%len(c.Nodes)].Name, corev1.PodRunning
		objects = append(objects, pod)
	}
	return objects
}

func teamName(team int) string {
	if team == 0 {
		return queueName
	}
	return fmt.Sprint("rival-", team)
}

// policyObjects returns the queues, the running gangs' PodGroups and the budgets.
func (c *contest) policyObjects() (objects []metav1.Object) {
	for i, t := range c.Teams {
		queue := sim.Queue(teamName(i))
		queue.Spec.Weight, queue.Spec.Reclaimable = int32(t.Weight), new(!t.Unreclaimable)
		queue.Spec.Guarantee.Resource, queue.Spec.Deserved = amounts{gpu: t.Guarantee}.list(), amounts{gpu: t.Deserved}.list()
		if i == 0 {
			queue.Spec.Capability = c.Capability.list()
		}
		objects = append(objects, queue)
	}
	for i, gang := range c.Gangs {
		group := sim.PodGroup(fmt.Sprint("gang-", i), gang.MinMember)
		group.Spec.Queue, objects = teamName(gang.Team), append(objects, group)
	}
	for i, allowed := range c.Budgets {
		objects = append(objects, &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: fmt.Sprint("budget-", i+1)},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: labelled(budgetKey, fmt.Sprint(i+1))},
			Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(allowed)},
		})
	}
	return objects
}

func (c *contest) runningObjects() (pods []*corev1.Pod) {
	for i, m := range c.Members {
		pod := m.object(fmt.Sprint("victim-", i))
		pod.Annotations[scheduling.KubeGroupNameAnnotationKey] = fmt.Sprint("gang-", m.Gang)
		if m.Protected {
			pod.Annotations[scheduling.PodPreemptable] = "false"
		}
		pod.Spec.NodeName, pod.Status.Phase = c.Nodes[m.Node].Name, corev1.PodRunning
		pods = append(pods, pod)
	}
	return pods
}
