package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster-scheduler/muster/tests/gangcheck"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

type named[T any] struct {
	name  string
	value T
}

type (
	load      = named[gangcheck.Load]
	scheduler = named[gangcheck.Scheduler]
)

// slowAPI is a control plane in another zone, whose etcd is sometimes busy.
var slowAPI = front.Conditions{Latency: 20 * time.Millisecond, SlowShare: 0.01, SlowMin: 3 * time.Second, SlowMax: 6 * time.Second, Seed: 1}

var loads = []load{
	{"quiet", gangcheck.Load{Mode: gangcheck.Latency, Nodes: 200, Gangs: 21, Size: 8}},
	{"crowded", gangcheck.Load{Mode: gangcheck.Latency, Nodes: 5000, Gangs: 15, Size: 8, Backlog: 250}},
	{"giant", gangcheck.Load{Mode: gangcheck.Latency, Nodes: 1000, Gangs: 3, Size: 1024}},
	{"drain", gangcheck.Load{Mode: gangcheck.Drain, Nodes: 1000, Gangs: 500, Size: 8}},
	{"mixed", gangcheck.Load{Mode: gangcheck.Drain, Nodes: 1000, Gangs: 200, Size: 8, Flavour: gangcheck.Mixed}},
	{"queues", gangcheck.Load{Mode: gangcheck.Drain, Nodes: 1000, Gangs: 200, Size: 8, Flavour: gangcheck.Queues}},
	{"bulky", gangcheck.Load{Mode: gangcheck.Drain, Nodes: 1000, Gangs: 200, Size: 8, Flavour: gangcheck.Bulky}},
	{"affinity", gangcheck.Load{Mode: gangcheck.Latency, Nodes: 1000, Gangs: 11, Size: 32, Flavour: gangcheck.Affinity}},
	{"churn", gangcheck.Load{Mode: gangcheck.Latency, Nodes: 200, Gangs: 11, Size: 8, Flavour: gangcheck.Churn}},
	{"preempt", gangcheck.Load{Mode: gangcheck.Latency, Nodes: 200, Gangs: 21, Size: 8, Flavour: gangcheck.Preempt}},
	{"slow", gangcheck.Load{Mode: gangcheck.Stream, Nodes: 1000, Gangs: 500, Size: 8, API: slowAPI}},
	{"slow-trickle", gangcheck.Load{Mode: gangcheck.Stream, Nodes: 1000, Gangs: 500, Size: 8, API: slowAPI, Interval: 100 * time.Millisecond}},
	{"mpijobs", gangcheck.Load{Mode: gangcheck.Launch, Nodes: 250, Gangs: 200, Size: 8}},
}

// The others' figures are divided by those of the peer that takes the same load.
const (
	peer     = "kube-scheduler"
	jobsPeer = "mpi-operator"
)

const (
	musterRun = `exec "$BIN/muster" run $EVICT --data-dir "$DATA_DIR"`
	// musterServices runs each service in a process of its own, on three NATS servers that put every message on disk.
	musterServices = `for n in 1 2 3; do
	"$BIN/muster" nats --name n$n --listen 127.0.0.1:1422$n --cluster-listen 127.0.0.1:1622$n --sync-always --data-dir "$DATA_DIR/$n" \
		--peers 127.0.0.1:16221,127.0.0.1:16222,127.0.0.1:16223 &
done
export MUSTER_NATS_URL=nats://127.0.0.1:14221,nats://127.0.0.1:14222,nats://127.0.0.1:14223
for service in gang-admission allocator launcher-gate job-controller; do "$BIN/muster" $service $EVICT & done
exec "$BIN/muster" watcher $EVICT --log-replicas 3`
	// mpiOperator has no limit on its requests, nor on its work queue, which by default takes 10 events a second.
	mpiOperator = `"$BIN/muster-sandbox" mpi-operator --controller-queue-rate-limit=1000000 --controller-queue-burst=1000000`
)

// A command finds the project's binaries in $BIN, and may create $DATA_DIR for its files. $EVICT is --evict if the load needs evictions.
var schedulers = []scheduler{
	{"floor", gangcheck.Scheduler{}},
	{peer, gangcheck.Scheduler{Command: `exec "$BIN/muster-sandbox" kube-scheduler`, Native: true}},
	{"muster", gangcheck.Scheduler{Command: musterRun}},
	{"services", gangcheck.Scheduler{Command: musterServices}},
}

// jobRunners take the loads of MPIJobs. Muster schedules for each, so that only the controllers differ.
var jobRunners = []scheduler{
	{jobsPeer, gangcheck.Scheduler{Command: mpiOperator + " & " + musterRun}},
	{jobsPeer + "-16", gangcheck.Scheduler{Command: mpiOperator + " --threadiness=16 & " + musterRun}},
	{"muster", gangcheck.Scheduler{Command: musterRun + " --run-kinds MPIJob"}},
}

// contestants returns those of the wanted, and then of the added, that can take a load.
func contestants(l load, wanted []string, added []scheduler) []scheduler {
	able := schedulers
	if l.value.Mode == gangcheck.Launch {
		able, added = jobRunners, nil
	}
	return append(slices.DeleteFunc(slices.Clone(able), func(s scheduler) bool { return !slices.Contains(wanted, s.name) }), added...)
}

func names[T any](all []named[T]) []string {
	result := make([]string, len(all))
	for i, item := range all {
		result[i] = item.name
	}
	return result
}

func choose[T any](all []named[T], wanted []string) ([]named[T], error) {
	known := names(all)
	chosen := make([]named[T], len(wanted))
	for i, name := range wanted {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
		chosen[i] = all[at]
	}
	return chosen, nil
}

func parseSchedulers(specs []string, native bool) ([]scheduler, error) {
	parsed := make([]scheduler, len(specs))
	for i, spec := range specs {
		name, command, _ := strings.Cut(spec, "=")
		if name == "" || command == "" {
			return nil, fmt.Errorf("%q is not NAME=COMMAND", spec)
		}
		parsed[i] = scheduler{name, gangcheck.Scheduler{Command: command, Native: native}}
	}
	return parsed, nil
}
