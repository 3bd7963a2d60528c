package sandbox_test

import (
	"testing"

	"github.com/muster-scheduler/muster/tests/gangcheck"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/child"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

// The operators run here without Muster, so that a failure cannot be Muster's.
func TestStockOperatorsMakeGangs(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{Bare: true})
	for _, operator := range []string{"mpi-operator", "training-operator"} {
		process, err := child.StartLogged(s.Command(t.Context(), "muster-sandbox", operator), s.LogFile(operator))
		must(t, err)
		t.Cleanup(func() { process.Stop(0) })
	}
	must(t, gangcheck.RunCase(t.Context(), s.Kubeconfig, "testdata/operators.yaml"))
}
