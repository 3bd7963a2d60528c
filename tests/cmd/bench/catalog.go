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
}

// peer is the scheduler that the others' figures are divided by.
const peer = "kube-scheduler"

// A command finds the project's binaries in $BIN, and may create $DATA_DIR for its files.
var schedulers = []scheduler{
	{"floor", gangcheck.Scheduler{}},
	{peer, gangcheck.Scheduler{Command: `exec "$BIN/muster-sandbox" kube-scheduler`, Native: true}},
	{"muster", gangcheck.Scheduler{Command: `exec "$BIN/muster" run --data-dir "$DATA_DIR"`}},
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
