package nodefaults_test

import (
	"slices"
	"testing"
	"time"

	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
)

const (
	replaceAfter = 3 * time.Second
	// leastSilence is how long Muster waits in any case to see whether more nodes fall silent.
	leastSilence = 20 * time.Second
)

// evicting has Kubernetes leave every pod alone, so whatever is replaced, Muster has replaced.
var evicting = sandbox.Options{Evict: true, ReplaceAfter: replaceAfter, NodeToleration: time.Hour}

func TestWithEviction(t *testing.T) {
	t.Parallel()
	options := evicting
	options.ClaimControllers = true
	startCluster(t, options).play(t,
		story{name: "silence", play: memberIsReplaced(events.Unreachable, leastSilence, kill), setting: setting{Nodes: withSpare}, silence: alone},
		story{name: "cordon-then-condition", play: memberIsReplaced(events.BadCondition, replaceAfter, cordonInVain, reportXID), setting: setting{Nodes: withSpare}},
		story{name: "unhealthy-device", play: memberIsReplaced(events.UnhealthyDevice, replaceAfter, breakGPU), setting: setting{Nodes: withSpare}},
		story{name: "device-taint", play: memberIsReplaced(events.TaintedDevice, replaceAfter, taintDevice), setting: setting{Nodes: withSpare, Claims: true}},
	)
}

func reportXID(g *gang) {
	patch := []byte(`{"status": {"conditions": [{"type": "SysLogsXIDError", "status": "True"}]}}`)
	must(g.t, g.kube.Status().Patch(g.t.Context(), g.node(faulty), client.RawPatch(types.StrategicMergePatchType, patch)))
}

func breakGPU(g *gang) { g.annotate(g.node(faulty), kubelet.UnhealthyAnnotation, "GPU-3") }

func taintDevice(g *gang) {
	slice := &resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: g.node(faulty).Name}}
	g.patch(slice, `{"spec": {"devices": [{"name": "nic-0", "taints": [{"key": "flapping", "effect": "NoSchedule"}]}]}}`)
}

func memberIsReplaced(fault events.NodeFault, notBefore time.Duration, steps ...func(*gang)) func(*gang) {
	return func(g *gang) {
		before := g.start()
		for _, step := range steps {
			step(g)
		}
		plan, at := awaitLogged(g, "a member is to be replaced", g.evicts)
		victim := plan.Victims[0]
		if len(plan.Victims) != 1 || victim.Grounds != events.Replaced || victim.Symptom.Fault != fault || !slices.Equal(victim.Pods, []types.UID{before[faulty].UID}) {
			g.t.Fatalf("the victims are %s, want %s for %s", events.JSON(plan.Victims), before[faulty].Name, fault)
		}
		if lasted := at.Sub(victim.Symptom.Since); lasted < notBefore {
			g.t.Errorf("by the log's clock the fault had lasted %v, want at least %v", lasted, notBefore)
		}
		if fault == events.Unreachable && !g.isRunByMuster() {
			g.awaitRemedy(before[faulty]) // so the eviction has left it its grace period
			g.vouchFor(g.node(faulty))
		}
		g.awaitRepair(before)
		g.awaitFaultEvent()
		g.finishForFree()
	}
}

func (g *gang) evicts(p *events.Placement) bool {
	return p.Group.Namespace == g.Pool && len(p.Victims) > 0
}

// cordonInVain must disturb nothing. The checks of the fault that follows show that the pods are still the first.
func cordonInVain(g *gang) {
	outlast(cordon(g).Add(replaceAfter))
	g.expectNoSuspicion()
	g.expectNoRepair()
	g.patch(g.node(faulty), `{"spec": {"unschedulable": false}}`)
}

// expectNoRepair holds if no room has been held for a member's replacement, and none was to be evicted.
func (g *gang) expectNoRepair() {
	g.t.Helper()
	if plan, at := firstLogged(g.cluster, func(p *events.Placement) bool {
		return g.evicts(p) || (p.Group.Namespace == g.Pool && slices.ContainsFunc(p.Holds, func(h events.Hold) bool { return h.Replaces != "" }))
	}); !at.IsZero() {
		g.t.Fatalf("a repair has begun: %s", events.JSON(plan))
	}
}
