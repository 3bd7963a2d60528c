package main

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/shared/election"
)

// leaseTimeout keeps an API server that is away from holding up an answer from the log.
const leaseTimeout = 3 * time.Second

// vacancies lists the services that have no leader now, which an idle log cannot show. It finds
// none unless the kubeconfig's cluster has the leases of this log, and lets the user read them.
func (t *tool) vacancies(ctx context.Context, moment *history.Moment) []events.Fault {
	config, err := t.load()
	if err != nil {
		return nil
	}
	config.Timeout = leaseTimeout
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil
	}
	leases, _ := election.FindLeases(ctx, client, events.Watcher)
	lead := ptr.Deref(moment.Terms[events.Watcher].Lead, events.Lead{})
	at := slices.IndexFunc(leases, func(lease coordinationv1.Lease) bool {
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		return holder == "" || holder == lead.Holder
	})
	if at < 0 {
		return nil
	}
	faults, _ := election.Vacancies(ctx, client, leases[at].Namespace, election.Expected(serviceNames(), moment.Standstill != ""))
	return faults
}
