package telemetry

import "github.com/muster-scheduler/muster/shared/cluster"

// Watch is Attach without a log to poll.
func (m *Monitor) Watch(state *cluster.State) { m.reset(state) }
