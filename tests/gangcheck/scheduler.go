package gangcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/child"
)

// Scheduler is what a load is put to. The zero value is the floor, a binder that decides nothing.
type Scheduler struct {
	Command string    // for the shell; it runs with KUBECONFIG set
	Native  bool      // it wants scheduling.k8s.io PodGroups and the name default-scheduler
	Env     []string  // further variables, as NAME=VALUE
	Output  io.Writer // for what the command prints; nil discards it
}

// launch starts the scheduler. If the scheduler exits, the trial is aborted.
func (t *trial) launch(ctx context.Context) error {
	if t.floor != nil {
		t.floor.open(ctx)
		return nil
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), "sh", "-c", t.scheduler.Command)
	cmd.Env = append(sandbox.Env{Kubeconfig: t.kubeconfig}.Environ(), t.scheduler.Env...)
	cmd.Stdout, cmd.Stderr = t.scheduler.Output, t.scheduler.Output
	process, err := child.Start(cmd)
	if err != nil {
		return err
	}
	t.process = process
	go func() {
		t.abort(fmt.Errorf("the scheduler exited: %w", cmp.Or(process.Err(), errors.New("exit status 0"))))
	}()
	return nil
}

func (t *trial) stopScheduler() {
	if t.process != nil {
		t.process.Stop(0)
	}
}
