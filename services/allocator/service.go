package allocator

import (
	"context"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/shell"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Service returns the allocator. Its core must be run with the setting DryRuns.
func Service(project shell.Project, observe shell.Observe) runner.Service {
	return runner.Service{Name: events.Allocator, NewCore: NewCore, NewShell: func(ctx context.Context, term runner.Term) (runner.Shell, error) {
		return shell.New(ctx, term, project, observe), nil
	}}
}
