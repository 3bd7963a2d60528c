package doctor

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/shared/election"
)

// Installation is how to look at a Muster that may be running already.
type Installation struct {
	Namespace string
	Services  []events.Service
	// Now reads its log.
	Now func() (*history.Moment, error)
}

// checkHealth says nothing of a cluster in which Muster has never run.
func (e *exam) checkHealth(ctx context.Context) error {
	leases, err := election.FindLeases(ctx, e.kube, events.Watcher)
	if err != nil || len(leases) == 0 {
		return err
	}
	status, err := e.interlock()
	if err != nil {
		return err
	}
	faults, err := election.Vacancies(ctx, e.kube, e.muster.Namespace, election.Expected(e.muster.Services, !status.Clear()))
	if err != nil {
		return err
	}
	moment, err := e.muster.Now()
	switch {
	case err != nil:
		e.add(Warning, "The log", "It could not be read, so the faults that the services report in it are not known: %v", err)
	case moment.Stopped && ptr.Deref(leases[0].Spec.HolderIdentity, "") != "":
		e.add(Problem, "Muster", "No process runs on its log, and the last one did not release its Lease, so it has crashed.")
	case moment.Stopped:
		e.add(Warning, "Muster", `It has been stopped. If that is for good, run "muster cleanup".`)
		return nil
	default:
		faults = moment.AllFaults(faults...)
	}
	level := Problem
	if status.Volcano != "" {
		level = Warning // no job waits for Muster yet
	}
	for _, fault := range faults {
		e.add(level, string(fault.Cause), "%s", fault)
	}
	if len(e.findings) == 0 {
		e.add(OK, "Muster", "Its services have leaders, and none reports a fault.")
	}
	return nil
}
