// Package supervisor keeps the sandbox's parts running, as Deployments would.
package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/child"
)

const (
	probeInterval = 50 * time.Millisecond
	restartDelay  = 500 * time.Millisecond
)

// Part is one process of the sandbox.
type Part struct {
	Name    string
	Command []string
	Env     sandbox.Env // by default, the supervisor's
	Ready   Probe
	Grace   time.Duration // between SIGTERM and SIGKILL; zero for a part with nothing to save
}

// Supervisor runs parts in stages, and stops the stages in reverse.
type Supervisor struct {
	Dir sandbox.Dir
	Env sandbox.Env

	stopStage []func()
}

// Start runs one stage of parts and waits until all are ready; the context bounds only that wait.
// A part that exits before it was ever ready fails the stage. One that exits later is restarted.
func (s *Supervisor) Start(ctx context.Context, parts ...Part) error {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var keepers sync.WaitGroup
	s.stopStage = append(s.stopStage, func() { end(); keepers.Wait() })

	starting, ctx := errgroup.WithContext(ctx)
	for _, part := range parts {
		starting.Go(func() error {
			process, err := s.launch(life, part)
			if err != nil {
				return fmt.Errorf("starting %s: %w", part.Name, err)
			}
			if err := awaitReady(ctx, part, process); err != nil {
				s.halt(part, process)
				return fmt.Errorf("%s did not become ready: %w\n%s ends with:\n%s",
					part.Name, err, s.Dir.LogFile(part.Name), s.Dir.LogTail(part.Name, 10))
			}
			keepers.Go(func() { s.keep(life, part, process) })
			return nil
		})
	}
	return starting.Wait()
}

// Stop returns when every part has ended.
func (s *Supervisor) Stop() {
	for _, stop := range slices.Backward(s.stopStage) {
		stop()
	}
}

func (s *Supervisor) launch(ctx context.Context, part Part) (*child.Process, error) {
	// Not ended by the context, which would skip the part's grace period.
	cmd := exec.CommandContext(context.WithoutCancel(ctx), part.Command[0], part.Command[1:]...)
	cmd.Env = cmp.Or(part.Env, s.Env).Environ()
	process, err := child.StartLogged(cmd, s.Dir.LogFile(part.Name))
	if err != nil {
		return nil, err
	}
	if err := renameio.WriteFile(s.Dir.PIDFile(part.Name), []byte(strconv.Itoa(process.PID)+"\n"), 0o600); err != nil {
		process.Stop(0)
		return nil, err
	}
	return process, nil
}

func (s *Supervisor) halt(part Part, process *child.Process) {
	process.Stop(part.Grace)
	_ = os.Remove(s.Dir.PIDFile(part.Name))
}

func awaitReady(ctx context.Context, part Part, process *child.Process) error {
	return wait.PollUntilContextCancel(ctx, probeInterval, true, func(ctx context.Context) (bool, error) {
		select {
		case <-process.Exited():
			return false, fmt.Errorf("it ended (%s)", exitStatus(process))
		default:
			return part.Ready(ctx), nil
		}
	})
}

// keep restarts a part each time it exits, and halts it when the context ends.
func (s *Supervisor) keep(ctx context.Context, part Part, process *child.Process) {
	for {
		select {
		case <-ctx.Done():
			s.halt(part, process)
			return
		case <-process.Exited():
			s.halt(part, process)
			slog.Warn("restarting a part that ended", "part", part.Name, "status", exitStatus(process))
		}
		err := wait.PollUntilContextCancel(ctx, restartDelay, false, func(ctx context.Context) (bool, error) {
			var err error
			if process, err = s.launch(ctx, part); err != nil {
				slog.Error("cannot restart a part", "part", part.Name, "error", err)
			}
			return err == nil, nil
		})
		if err != nil {
			return
		}
	}
}

func exitStatus(process *child.Process) string {
	if err := process.Err(); err != nil {
		return err.Error()
	}
	return "exit status 0"
}
