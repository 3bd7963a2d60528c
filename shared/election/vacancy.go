package election

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/health"
)

// Vacancies returns a fault for each of the services that has had no leader for some time, by the leases of a namespace.
// A process that is dead or frozen cannot say so itself. Where no service has ever led, there are none.
func Vacancies(ctx context.Context, client kubernetes.Interface, namespace string, services []events.Service) ([]events.Fault, error) {
	first, err := vacancies(ctx, client, namespace, services)
	if len(first) == 0 {
		return nil, err
	}
	// The holder's clock may be behind this one, so only a lease that also stands still counts.
	select {
	case <-time.After(2 * renewPeriod):
	case <-ctx.Done():
	}
	second, err := vacancies(ctx, client, namespace, services)
	return slices.DeleteFunc(second, func(fault events.Fault) bool { return !slices.Contains(first, fault) }), err
}

func vacancies(ctx context.Context, client kubernetes.Interface, namespace string, services []events.Service) (faults []events.Fault, err error) {
	list, err := client.CoordinationV1().Leases(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading Muster's leases: %w", err)
	}
	leases := map[string]*coordinationv1.Lease{}
	for i := range list.Items {
		leases[list.Items[i].Name] = &list.Items[i]
	}
	watcher := leases[nameOf(events.Watcher)]
	if watcher == nil {
		return nil, nil
	}
	for _, service := range services {
		since, why := watcher.CreationTimestamp.Time, errors.New("no process has ever taken its Lease")
		if lease := leases[nameOf(service)]; lease != nil {
			since, why = ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time, errors.New("its Lease was released, and no process has taken it")
			if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != "" {
				why = fmt.Errorf("%s no longer renews its Lease, and no other process has taken it", holder)
			}
		}
		if time.Since(since) > health.Grace {
			faults = append(faults, health.NewFault(events.NoLeader, string(service), since, why))
		}
	}
	return faults, nil
}

// Expected returns those of the services that should have a leader. In a standstill only the watcher leads, since it writes nothing to the cluster.
func Expected(services []events.Service, standstill bool) []events.Service {
	if standstill {
		return []events.Service{events.Watcher}
	}
	return services
}
