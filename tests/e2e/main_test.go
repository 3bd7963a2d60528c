// Package e2e_test uses Muster as its users do: the binaries in bin/, against a real API server.
// Every test ends by exporting the log and verifying its replay.
package e2e_test

import (
	"flag"
	"runtime"
	"strconv"
	"testing"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so a small machine can run more of them than it has cores. -parallel overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(max(5, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	m.Run()
}
