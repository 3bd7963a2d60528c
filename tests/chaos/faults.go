package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

// fault is one way of breaking the system.
type fault struct {
	name   string
	target func(context.Context, *run) (target, error)
	inject injector
	// lasts is zero for a fault that Muster must get over while it is still in place.
	// Any other is healed after so long, and recovery counts from then.
	lasts time.Duration
	// upTo, if set, makes that a random time between the two.
	upTo time.Duration
	// weight is how often it comes in a round of all faults.
	weight int
	// probe is the kind of the new job, if the target does not settle it.
	probe kind
	// slowToInject is set if recovery counts from when the fault is in place.
	slowToInject bool
	// riddenOut is set if it must cost no term and no list.
	riddenOut bool
	// strikesOperator is set if it fails the stock mpi-operator's syncs with no part of Muster involved. It waits
	// until no wide MPIJob is under way: the operator would leave that alone for 1,000 s under any scheduler.
	strikesOperator bool
	// node is set for a fault of a node, which has only a name and a weight besides.
	node *nodeFault
}

func (f fault) length(dice *rand.Rand) time.Duration {
	if f.upTo == 0 {
		return f.lasts
	}
	return f.lasts + time.Duration(dice.Int64N(int64(f.upTo-f.lasts)))
}

// target is the containers that a fault strikes.
type target []string

func (t target) String() string { return strings.Join(t, ",") }

type injector func(context.Context, *run, target) (heal func() error, err error)

var faults = []fault{
	{name: "kill-leader", target: leader, inject: signal("KILL"), weight: 5},
	{name: "stop-leader", target: leader, inject: signal("TERM"), weight: 5},
	{name: "kill-standby", target: standby, inject: signal("KILL"), weight: 2},
	{name: "freeze-leader", target: leader, inject: freeze, weight: 4},
	{name: "cut-leader-from-nats", target: leader, inject: cutFrom(natsNetwork), weight: 2},
	{name: "cut-leader-from-api", target: leader, inject: cutFrom(apiNetwork), weight: 2},
	{name: "kill-both-replicas", target: bothReplicas, inject: signal("KILL"), lasts: time.Second, weight: 1},
	{name: "kill-gate", target: bothGates, inject: signal("KILL"), probe: eagerMPIJob, weight: 1},
	{name: "kill-nats-node", target: oneNATS, inject: signal("KILL"), weight: 2},
	{name: "cut-nats-node", target: oneNATS, inject: cutFrom(natsNetwork), weight: 1},
	{name: "lose-nats-node", target: oneNATS, inject: loseData, weight: 1},
	{name: "kill-all-nats", target: allNATS, inject: signal("KILL"), lasts: time.Second, weight: 1},
	{name: "lose-all-nats-data", target: allNATS, inject: loseData, lasts: time.Second, weight: 1},
	{name: "fill-one-disk", target: oneNATS, inject: fillDisks, weight: 1},
	{name: "fill-all-disks", target: allNATS, inject: fillDisks, lasts: 3 * time.Second, weight: 1},
	{name: "restart-api-server", target: noContainer, inject: restartAPIServer, lasts: time.Second, weight: 1, strikesOperator: true},
	{name: "expire-watches", target: noContainer, inject: misbehave(front.Conditions{ExpireWatches: true}), lasts: 2 * time.Second, weight: 2},
	{name: "throttle", target: noContainer, inject: misbehave(front.Conditions{ThrottledShare: 0.5}), lasts: 3 * time.Second, weight: 2},
	{name: "short-stall", target: noContainer, inject: stall, lasts: 5 * time.Second, upTo: 10 * time.Second, riddenOut: true, weight: 1},
	{name: "long-stall", target: noContainer, inject: stall, lasts: 10 * time.Second, upTo: 30 * time.Second, riddenOut: true, weight: 1},
	{name: "jitter", target: noContainer, inject: misbehave(front.Conditions{Latency: 200 * time.Millisecond, SlowShare: 0.05}), riddenOut: true, weight: 1},
	{name: "latency", target: noContainer, inject: misbehave(front.Conditions{Latency: 3100 * time.Millisecond}), riddenOut: true, weight: 1},
	{name: "odd-objects", target: noContainer, inject: createOdd("odd.yaml"), slowToInject: true, weight: 1},
	{name: "odd-pods", target: noContainer, inject: createOdd("odd-pods.yaml"), slowToInject: true, weight: 1},
	{name: "odd-objects-restart", target: bothWatchers, inject: restartAmidOddObjects, slowToInject: true, weight: 1},
	{name: "bad-record", target: oneNATS, inject: publishBadRecord, weight: 1},
	{name: "flip-bits-on-one", target: oneNATS, inject: flipBits, lasts: time.Second, weight: 1},
	{name: "flip-bits-on-all", target: allNATS, inject: flipBits, lasts: time.Second, weight: 1},
	{name: "kill-node", node: deadNode, weight: 2},
	{name: "shut-down-node", node: shutDownNode, weight: 2},
	{name: "break-device-plugin", node: brokenPlugin, weight: 2},
	{name: "break-gpu", node: brokenGPU, weight: 2},
}

// FaultNames lists what Options.Only may name.
func FaultNames() (names []string) {
	for _, f := range faults {
		names = append(names, f.name)
	}
	return names
}

// planFaults deals shuffled rounds, so that a long run leaves no fault out. Faults that are named weigh the same.
func planFaults(dice *rand.Rand, only []string, count int) ([]fault, error) {
	var round, plan []fault
	for _, name := range only {
		at := slices.Index(FaultNames(), name)
		if at < 0 {
			return nil, fmt.Errorf("there is no fault %q; there are %s", name, strings.Join(FaultNames(), ", "))
		}
		round = append(round, faults[at])
	}
	if len(only) == 0 {
		for _, f := range faults {
			round = append(round, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	if count < 1 {
		return nil, errors.New("a run needs at least one fault")
	}
	for len(plan) < count {
		dice.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		plan = append(plan, round...)
	}
	return plan[:count], nil
}

func pick[T any](dice *rand.Rand, choices []T) T { return choices[dice.IntN(len(choices))] }

func noContainer(context.Context, *run) (target, error) { return nil, nil }
func allNATS(context.Context, *run) (target, error)     { return natsServers, nil }

func bothGates(context.Context, *run) (target, error) {
	return service{command: "launcher-gate"}.replicas(), nil
}
func bothWatchers(context.Context, *run) (target, error) {
	return service{command: "watcher"}.replicas(), nil
}

func oneNATS(_ context.Context, r *run) (target, error) {
	return target{pick(r.dice, natsServers)}, nil
}

func bothReplicas(_ context.Context, r *run) (target, error) {
	return pick(r.dice, services).replicas(), nil
}

func leader(ctx context.Context, r *run) (target, error)  { return replicaThat(ctx, r, true) }
func standby(ctx context.Context, r *run) (target, error) { return replicaThat(ctx, r, false) }

// replicaThat leads, or does not, by the lease of a random service. A holder's name starts with that of its host.
func replicaThat(ctx context.Context, r *run, leads bool) (found target, err error) {
	s := pick(r.dice, services)
	err = persist(ctx, func() error {
		lease, err := r.workload.kube.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, s.lease, metav1.GetOptions{})
		if err != nil {
			return err
		}
		holder, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		if found = slices.DeleteFunc(s.replicas(), func(name string) bool { return (name == holder) != leads }); len(found) != 1 {
			return fmt.Errorf("%s has no leader", s.command)
		}
		return nil
	})
	return found, err
}

// signal ends the processes. Healing starts them again.
func signal(name string) injector {
	return func(ctx context.Context, r *run, t target) (func() error, error) {
		return func() error {
			return errors.Join(r.stack.each(ctx, t, "wait"), r.stack.each(ctx, t, "start"))
		}, r.stack.each(ctx, t, "kill", "--signal", name)
	}
}

// freeze wakes a leader once its successor has done some work.
func freeze(ctx context.Context, r *run, t target) (func() error, error) {
	return func() error { return r.stack.each(ctx, t, "kill", "--signal", "CONT") }, r.stack.each(ctx, t, "kill", "--signal", "STOP")
}

// cutFrom pulls the cable: packets vanish, and no connection is closed.
func cutFrom(network string) injector {
	return func(ctx context.Context, r *run, t target) (func() error, error) {
		return func() error { return r.stack.connect(ctx, network, t[0]) }, r.stack.disconnect(ctx, network, t[0])
	}
}

func loseData(ctx context.Context, r *run, t target) (func() error, error) {
	restart, err := signal("KILL")(ctx, r, t)
	return restart, errors.Join(err, r.stack.inPods(ctx, t, "wipe"))
}

func fillDisks(ctx context.Context, r *run, t target) (func() error, error) {
	return func() error { return r.stack.inPods(ctx, t, "free") }, r.stack.inPods(ctx, t, "fill")
}

// restartAPIServer leaves the start to the sandbox, and is healed when the new one is ready.
func restartAPIServer(ctx context.Context, r *run, _ target) (func() error, error) {
	return func() error {
		return persist(ctx, func() error {
			return r.workload.kube.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		})
	}, r.cluster.Signal("kube-apiserver", syscall.SIGKILL)
}

func misbehave(conditions front.Conditions) injector {
	return func(_ context.Context, r *run, _ target) (func() error, error) {
		conditions := conditions
		conditions.Seed = r.dice.Uint64()
		return func() error { return r.stack.front.Set(front.Conditions{}) }, r.stack.front.Set(conditions)
	}
}

// stall lets no request, answer or watch event through to Muster, and closes no connection.
func stall(_ context.Context, r *run, _ target) (func() error, error) {
	r.stack.front.Stall(patience)
	return func() error { r.stack.front.Stall(0); return nil }, nil
}
