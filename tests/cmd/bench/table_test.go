package main

import (
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/tests/gangcheck"
)

func TestTableComparesWithThePeerOnTheSameLoad(t *testing.T) {
	rows := []row{
		{load: "quiet", scheduler: "floor", result: gangcheck.Result{MedianWait: 4, TailWait: 6, WorstWait: 8, WritesPerPod: 1}},
		{load: "quiet", scheduler: peer, result: gangcheck.Result{MedianWait: 20, TailWait: 40, WorstWait: 80, WritesPerPod: 2, CPU: 1, PeakMemory: 90}},
		{load: "drain", scheduler: peer, failed: true},
		{load: "drain", scheduler: "muster", result: gangcheck.Result{Rate: 900, WritesPerPod: 1.25, CPU: 3, PeakMemory: 70}},
		{load: "jobs", scheduler: jobsPeer, result: gangcheck.Result{LastRelease: 40}},
		{load: "jobs", scheduler: "muster", result: gangcheck.Result{LastRelease: 10}},
	}
	const want = `load    scheduler        median wait, ms   p95 wait, ms   worst wait, ms   pods/s   last launcher, s   writes/pod     CPU, s   peak MiB
quiet   floor            4.0 (0.20x)       6.0 (0.15x)    8.0 (0.10x)      -        -                  1.00 (0.50x)   -        -
quiet   kube-scheduler   20.0              40.0           80.0             -        -                  2.00           1.00     90
drain   kube-scheduler   failed            failed         failed           failed   failed             failed         failed   failed
drain   muster           -                 -              -                900      -                  1.25           3.00     70
jobs    mpi-operator     -                 -              -                -        40.0               -              -        -
jobs    muster           -                 -              -                -        10.0 (0.25x)       -              -        -

In brackets: the figure divided by kube-scheduler's, or mpi-operator's, on the same load.
`
	var got strings.Builder
	if err := printTable(&got, rows); err != nil {
		t.Fatal(err)
	}
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}
