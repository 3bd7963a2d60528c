package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/hypernodes"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/quota"
)

// checkQueuesAndNetwork gives the faults that Muster posts as Events, and notes what is named but absent. It reads the objects, since there may be no log yet.
func (e *exam) checkQueuesAndNetwork(ctx context.Context) error {
	var facts []events.Event
	project := func(object metav1.Object) {
		if fact := watcher.Project(object); fact != nil {
			facts = append(facts, fact)
		}
	}
	err := errors.Join(
		each(ctx, e.kube.CoreV1().Nodes().List, func(node *corev1.Node) { project(node) }),
		kube.IgnoreGone(each(ctx, e.kube.Volcano.Queues().List, func(queue *scheduling.Queue) { project(queue) })),
		kube.IgnoreGone(each(ctx, e.kube.Topology.HyperNodes().List, func(node *topology.HyperNode) { project(node) })))
	state := cluster.New()
	state.Fold(events.Message{Events: facts})
	for name, parent := range map[string]string{events.RootQueue: "", scheduling.DefaultQueue: events.RootQueue} {
		if state.ExistingQueue(name) == nil { // Muster will create it
			builtIn := &events.Queue{Object: events.Object{UID: types.UID(name), Name: name}, QueuePolicy: events.QueuePolicy{Parent: parent, Weight: 1}}
			state.Fold(events.Message{Events: []events.Event{builtIn}})
		}
	}
	e.findings = slices.Concat(queueFindings(state), hyperNodeFindings(state))
	if len(e.findings) == 0 && err == nil {
		e.add(OK, "queues and HyperNodes", "None is invalid.")
	}
	return err
}

func queueFindings(state *cluster.State) (findings []Finding) {
	check := quota.NewCheck(state)
	for _, name := range slices.Sorted(maps.Keys(state.Queues)) {
		queue, level := state.Queues[name], Warning
		if queue.Fault != "" || (queue.Up == nil && queue.Parent != "") {
			level = Problem // its groups wait
		}
		if fault := check.Fault(queue); fault != "" {
			findings = append(findings, Finding{level, fmt.Sprintf("queue %q", name), screen.Clean(fault)})
		}
		if absent := check.Absences(queue); len(absent) > 0 {
			findings = append(findings, Finding{Note, fmt.Sprintf("queue %q", name), screen.Clean(strings.Join(absent, " "))})
		}
	}
	return findings
}

func hyperNodeFindings(state *cluster.State) (findings []Finding) {
	var claims hypernodes.Claims
	claims.Update(state)
	for node := range cluster.All[*events.HyperNode](state) {
		level := Warning
		if node.Fault != "" {
			level = Problem
		}
		if fault := claims.Fault(state, node); fault != "" {
			findings = append(findings, Finding{level, fmt.Sprintf("HyperNode %q", node.Name), screen.Clean(fault)})
		} else if claims.SelectsNothing(node) {
			findings = append(findings, Finding{Note, fmt.Sprintf("HyperNode %q", node.Name), "It matches no node now."})
		}
	}
	slices.SortFunc(findings, func(a, b Finding) int { return strings.Compare(a.Subject, b.Subject) })
	return findings
}
