package allocator

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/shell"
	"github.com/muster-scheduler/muster/shared/runner"
)

// Service returns the allocator.
func Service() runner.Service {
	return runner.Service{Name: events.Allocator, NewCore: NewCore, NewShell: shell.New}
}
