package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/tests/gangcheck"
)

type named[T any] struct {
	name  string
	value T
}

type (
	load      = named[gangcheck.Load]
	scheduler = named[gangcheck.Scheduler]
)

var loads = []load{
	{"quiet", gangcheck.Load{Mode: gangcheck.Latency, Nodes: 200, Gangs: 21, Size: 8}},
	{"crowded", gangcheck.Load{Mode: gangcheck.Latency, Nodes: 5000, Gangs: 15, Size: 8, Backlog: 250}},
	{"giant", gangcheck.Load{Mode: gangcheck.Latency, Nodes: 1000, Gangs: 3, Size: 1024}},
	{"drain", gangcheck.Load{Mode: gangcheck.Drain, Nodes: 1000, Gangs: 500, Size: 8}},
	{"mpijobs", gangcheck.Load{Mode: gangcheck.Launch, Nodes: 250, Gangs: 200, Size: 8}},
}

// The others' figures are divided by those of the peer that takes the same load.
const (
	peer     = "kube-scheduler"
	jobsPeer = "mpi-operator"
)

const (
	musterRun = `exec "$BIN/muster" run --data-dir "$DATA_DIR"`
	// mpiOperator has no limit on its requests, nor on its work queue, which by default takes 10 events a second.
	mpiOperator = `"$BIN/muster-sandbox" mpi-operator --controller-queue-rate-limit=1000000 --controller-queue-burst=1000000`
)

// A command finds the project's binaries in $BIN, and may create $DATA_DIR for its files.
var schedulers = []scheduler{
	{"floor", gangcheck.Scheduler{}},
	{peer, gangcheck.Scheduler{Command: `exec "$BIN/muster-sandbox" kube-scheduler`, Native: true}},
	{"muster", gangcheck.Scheduler{Command: musterRun}},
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
