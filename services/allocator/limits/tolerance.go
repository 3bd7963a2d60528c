package limits

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// A Queue does not say which taints its pods tolerate. Those that wait or run in it are the best evidence.

// habit is what a member shows of where its queue can run. It is zero while no node is Tainted.
type habit struct {
	queue   string
	devices bool
	// tolerated has a line for the Taints of each kind of node that the pod can get onto.
	tolerated string
}

// followTaints has every pod looked at again if the sets of taints that there are have changed.
func (b *Book) followTaints() {
	taints := map[string][]corev1.Taint{}
	for name, n := range b.nodes {
		if n.kind.Taints != "" && taints[n.kind.Taints] == nil {
			taints[n.kind.Taints] = quota.LastingTaints(b.state.Nodes[name].Node)
		}
	}
	if !maps.EqualFunc(taints, b.taints, func(_, _ []corev1.Taint) bool { return true }) {
		b.taints = taints
		b.stale.pods.Add(slices.Collect(maps.Keys(b.state.Pods))...)
	}
}

func (b *Book) habitOf(pod *cluster.Pod) habit {
	if len(b.taints) == 0 || pod.Queue() == "" || pod.Stage > cluster.Bound {
		return habit{}
	}
	var tolerated []string
	for name, taints := range b.taints {
		if !slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
			return !corehelpers.TolerationsTolerateTaint(logr.Discard(), pod.Needs.Rules.Tolerations, &taint, true)
		}) {
			tolerated = append(tolerated, name)
		}
	}
	slices.Sort(tolerated)
	return habit{pod.Queue(), len(pod.Needs.Requests.Extended()) > 0, strings.Join(tolerated, "\n")}
}

func (b *Book) countHabit(h habit, sign int) {
	if h != (habit{}) {
		b.habits.Add(h, sign)
	}
}

// tolerance has the Taints that all of a queue's pods tolerate, and those that some do.
type tolerance struct{ all, some []string }

// tolerances returns those of the queues that have a guarantee, if their pods or their descendants' tolerate anything.
// For one that is guaranteed devices, only the pods that ask for some count.
func (b *Book) tolerances() map[*cluster.Queue]tolerance {
	found := map[*cluster.Queue]tolerance{}
	for h := range b.habits {
		for queue := range b.state.Lineage(h.queue) {
			if len(queue.Guarantee) == 0 || (!h.devices && accessOf(queue) == quota.ForDevices) {
				continue
			}
			tolerated := strings.FieldsFunc(h.tolerated, func(r rune) bool { return r == '\n' })
			t, seen := found[queue]
			if !seen {
				t.all = slices.Clone(tolerated)
			}
			t.all = slices.DeleteFunc(t.all, func(taints string) bool { return !slices.Contains(tolerated, taints) })
			t.some = slices.Compact(slices.Sorted(slices.Values(append(t.some, tolerated...))))
			found[queue] = t
		}
	}
	maps.DeleteFunc(found, func(_ *cluster.Queue, t tolerance) bool { return len(t.some) == 0 })
	return found
}

// followTolerances reports whether any owner's has changed.
func (b *Book) followTolerances() bool {
	before := b.tolerant
	b.tolerant = b.tolerances()
	return !maps.EqualFunc(before, b.tolerant, func(x, y tolerance) bool { return slices.Equal(x.all, y.all) && slices.Equal(x.some, y.some) })
}
