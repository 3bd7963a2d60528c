package sandbox_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

// One story, because each start of a sandbox takes seconds.
func TestSandboxSurvivesItsPartsAndLeavesNothingBehind(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ends the children of a killed process")
	}
	options := sandbox.Options{Dir: filepath.Join(t.TempDir(), "it's a $dir"), Bare: true, Nodes: 1}
	first, err := sandbox.Start(t.Context(), options)
	must(t, err)
	t.Cleanup(first.Kill)

	t.Log("A second sandbox cannot take the directory.")
	if _, err := sandbox.Start(t.Context(), options); err == nil || !strings.Contains(err.Error(), "another sandbox") {
		t.Fatalf("got %v, want a refusal", err)
	}

	t.Log("A part that is killed comes back.")
	killed, err := first.PID("controllers")
	must(t, err)
	must(t, first.Signal("controllers", syscall.SIGKILL))
	eventually(t, "the controllers to restart", func(context.Context) bool {
		pid, err := first.PID("controllers")
		return err == nil && pid != killed
	})

	t.Log("When the sandbox is killed, so are its parts.")
	parts := partPIDs(t, first)
	first.Kill()
	eventually(t, "the parts to die", func(context.Context) bool { return !slices.ContainsFunc(parts, alive) })

	t.Log("The next sandbox in the directory starts empty.")
	options.Nodes = 0
	second := sandboxtest.Start(t, options)
	nodes, err := kubernetes.NewForConfigOrDie(second.Config).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	must(t, err)
	if len(nodes.Items) > 0 {
		t.Errorf("node %s outlived its sandbox", nodes.Items[0].Name)
	}

	t.Log("SIGTERM leaves no part and no env file.")
	parts = partPIDs(t, second)
	must(t, second.Stop())
	if slices.ContainsFunc(parts, alive) {
		t.Error("a part outlived the sandbox")
	}
	if _, err := os.Stat(second.EnvFile()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the env file is still there: %v", err)
	}
}

func TestPartThatCannotStartIsNamed(t *testing.T) {
	bin, err := sandbox.CheckoutBin()
	must(t, err)
	s := &sandbox.Sandbox{Bin: bin}
	output, err := s.Command(t.Context(), "muster-sandbox", "--dir", t.TempDir(), "--muster", "false").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "nats did not become ready") {
		t.Errorf("got %v and %q, want a failure that names nats", err, output)
	}
}

func partPIDs(t *testing.T, s *sandbox.Sandbox) []int {
	t.Helper()
	var pids []int
	for _, part := range []string{"etcd", "kube-apiserver", "controllers"} {
		pid, err := s.PID(part)
		must(t, err)
		pids = append(pids, pid)
	}
	return pids
}

// alive does not count zombies: in a container, nothing may ever collect an orphan.
func alive(pid int) bool {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	stat, err := process.Stat()
	return err == nil && stat.State != "Z"
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func(context.Context) bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true,
		func(ctx context.Context) (bool, error) { return holds(ctx), nil })
	if err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}
