package plan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// maxSteps ends a wave whose jobs restart without end.
const maxSteps = 100

// DrainedPod is one that a drain cannot evict, or takes for good.
type DrainedPod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Node      string `json:"node"`
	Why       string `json:"why"`
	// Budgets are the PodDisruptionBudgets that keep it.
	Budgets []string `json:"budgets,omitempty"`
}

// drain stands in for kubectl drain, the kubelets and the pods' controllers. It goes
// in waves, because a budget lets further pods go once the replacements of the last are Ready.
type drain struct {
	*submission
	nodes   cluster.Set[string]
	budgets *budgets
	claims  deviceClaims
	// left are the pods that it has yet to evict, and terminating those that have yet to go.
	left, terminating []*events.Pod
	// starting are the gangs whose replacements do not all run yet.
	starting cluster.Set[types.NamespacedName]
	// jobs are those of job-controller that it has touched.
	jobs []*drainedJob

	// order lists the keys of losses.
	order  []types.NamespacedName
	losses map[types.NamespacedName]*loss
	lost   []DrainedPod
}

// cordon begins a drain, which may be of no nodes.
func cordon(s *submission, names []string) (*drain, error) {
	d := &drain{submission: s, losses: map[types.NamespacedName]*loss{}}
	for _, name := range names {
		node, err := existing(s.Cluster, name)
		if err != nil {
			return nil, err
		}
		cordoned := *node
		cordoned.Cordoned = true
		s.Apply(&cordoned)
		d.nodes.Add(name)
	}
	return d, nil
}

func (d *drain) run() {
	if len(d.nodes) == 0 {
		return
	}
	d.survey()
	d.budgets, d.claims = readBudgets(d.State), readDeviceClaims(d.State)
	for d.evict() {
		// Each step waits for those before it, as a job's next pods wait for the last to go.
		for range maxSteps {
			d.Settle()
			if !d.runJobs() && !d.finishDeletions() && !d.staffJobs() && !d.startPods() {
				break
			}
		}
	}
	for _, job := range d.jobs {
		d.conclude(job)
	}
}

// survey lists the pods to evict, and notes what a plan cannot tell of them.
func (d *drain) survey() {
	var daemons, others int
	var silent cluster.Set[string]
	for _, pod := range d.Pods {
		switch node := cmp.Or(pod.Location(), pod.Node); {
		case !d.nodes.Has(node):
		case pod.Location() == "" && d.jobOf(pod.Pod) == nil: // it has finished, and nobody misses it
		case pod.Upkeep == events.Daemon:
			daemons++
		default:
			d.left = append(d.left, pod.Pod)
			if pod.Gang == nil && pod.Upkeep != events.Bare && !pod.Deleting {
				others++
			}
			if d.Nodes[node].Unreachable {
				silent.Add(node)
			}
		}
	}
	slices.SortFunc(d.left, byName)
	if daemons > 0 {
		d.notef("The drain leaves %s that DaemonSets or the kubelet run.", reason.Count(daemons, "pod"))
	}
	if others > 0 {
		d.notef("It concerns %s of other schedulers, whose replacements are taken to start, and to need no room.", reason.Count(others, "pod"))
	}
	if len(silent) > 0 {
		d.notef("Evicted pods stay Terminating on a node that is unreachable: %s. The plan is of the time after they have gone.",
			screen.Some(slices.SortedFunc(maps.Keys(silent), screen.CompareNames)))
	}
}

func byName(a, b *events.Pod) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), screen.CompareNames(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
}

// evict starts a wave, and reports whether any pod could go.
func (d *drain) evict() bool {
	d.budgets.recover(d.State)
	var wave []*cluster.Pod
	d.left = slices.DeleteFunc(d.left, func(fact *events.Pod) bool {
		pod := d.Pods[fact.UID]
		if pod == nil || !d.budgets.allow(pod) {
			return pod == nil // it has gone with its job, or for another gang
		}
		d.budgets.spend(pod)
		wave = append(wave, pod)
		return true
	})
	for _, pod := range wave {
		if !pod.Deleting && pod.Gang != nil {
			d.noteEviction(pod)
		}
	}
	for _, pod := range wave {
		d.terminate(pod.Pod, true)
	}
	return len(wave) > 0
}

// terminate begins a pod's deletion. Only an eviction marks it as disrupted.
func (d *drain) terminate(pod *events.Pod, evicted bool) {
	d.terminating = append(d.terminating, pod)
	if pod.Deleting {
		return
	}
	d.budgets.spend(d.Pods[pod.UID])
	leaving := *pod
	if leaving.Deleting = true; evicted && pod.Member != nil {
		leaving.Member = new(*pod.Member)
		leaving.Member.Disrupted = true
	}
	d.Apply(&leaving)
}

// finishDeletions also does what the garbage collector and others' controllers would.
func (d *drain) finishDeletions() bool {
	gone := d.terminating
	d.terminating = nil
	var forGood cluster.Set[types.UID]
	for _, pod := range gone {
		if pod.Upkeep == events.Bare && !pod.Deleting {
			forGood.Add(pod.UID)
		}
	}
	for _, pod := range slices.Concat(gone, d.dependents(gone)) {
		if d.Pods[pod.UID] == nil {
			continue
		}
		d.budgets.spend(d.Pods[pod.UID])
		d.Apply(append(d.claims.release(d.State, pod), &events.Gone{UID: pod.UID})...)
		switch {
		case pod.Deleting || d.jobOf(pod) != nil: // it was going anyway, or its job decides
		case forGood.Has(pod.UID):
			d.lose(pod, "It has no controller, so kubectl drain takes it only with --force.")
		case forGood.Has(pod.OwnerPod):
			d.lose(pod, "It is deleted with the pod that owns it.")
		case pod.Group == "":
			d.budgets.refund(pod.UID)
		default:
			d.remake(pod, d.Replacement(pod, pod.Name))
		}
	}
	return len(gone) > 0
}

// dependents returns the members that some pods own, as a Spark driver does its executors.
func (d *drain) dependents(owners []*events.Pod) (owned []*events.Pod) {
	var uids cluster.Set[types.UID]
	var gangs cluster.Set[*cluster.Gang]
	for _, owner := range owners {
		if pod := d.Pods[owner.UID]; pod != nil && pod.Gang != nil && !owner.Deleting {
			uids.Add(pod.UID)
			gangs.Add(pod.Gang)
		}
	}
	for gang := range gangs {
		for _, pod := range gang.Pods {
			if uids.Has(pod.OwnerPod) && pod.Stage <= cluster.Bound {
				owned = append(owned, pod.Pod)
			}
		}
	}
	slices.SortFunc(owned, byName)
	return owned
}

func (d *drain) remake(old, fresh *events.Pod) {
	d.Apply(append(d.claims.renew(d.Cluster, old, fresh), fresh)...)
	d.budgets.await(old.UID, fresh.UID)
	d.starting.Add(gangOf(fresh))
}

// startPods takes every replacement that gets a node to turn Ready.
func (d *drain) startPods() (started bool) {
	for _, key := range d.order {
		if !d.starting.Has(key) {
			continue
		}
		d.Await(key)
		gang := d.Gangs[key]
		if gang == nil {
			continue
		}
		var facts []events.Event
		for _, pod := range d.Bind(gang) {
			facts = append(facts, pod)
		}
		d.Apply(facts...)
		for _, pod := range cluster.Where(maps.Values(gang.Pods), isStarting) {
			ready := *pod.Pod
			ready.Ready, started = true, true
			d.Apply(&ready)
		}
		if gang.Tally.Unbound() == 0 {
			delete(d.starting, key)
		}
	}
	return started
}

func isStarting(pod *cluster.Pod) bool {
	return pod.Stage == cluster.Bound && !pod.Ready && trial.IsMadeUp(pod.Object)
}

func (d *drain) blocked() (pods []DrainedPod) {
	for _, pod := range d.left {
		names, why := d.budgets.explain(pod)
		pods = append(pods, DrainedPod{pod.Namespace, pod.Name, pod.Node, why, names})
	}
	return pods
}

func gangOf(pod *events.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Group}
}
