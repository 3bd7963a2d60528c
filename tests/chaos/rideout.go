package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// settled is how long Muster must have listed nothing for an earlier fault to count as over.
const settled = 3 * time.Second

// rideOut returns an error if a service began a term, or listed a kind again, because of a fault.
func (r *run) rideOut(ctx context.Context, strike func() error) error {
	err := persist(ctx, func() error {
		if list := r.stack.front.LastList(); time.Since(list.At) < settled {
			return fmt.Errorf("even before it, Muster keeps listing %s", list.Resource)
		}
		return nil
	})
	if err := errors.Join(err, r.awaitRenewals(ctx)); err != nil {
		return err
	}
	began := time.Now()
	before, err := r.stack.terms(ctx)
	if err != nil {
		return err
	}
	if err := strike(); err != nil {
		return err
	}
	// Until a lease has been renewed, a standby may yet take it.
	if err := r.awaitRenewals(ctx); err != nil {
		return err
	}
	after, err := r.stack.terms(ctx)
	if err == nil && !maps.Equal(before, after) {
		err = fmt.Errorf("a new term began: the processes' terms went from %v to %v", before, after)
	}
	if list := r.stack.front.LastList(); list.At.After(began) {
		err = errors.Join(err, fmt.Errorf("%s were listed again at %s", list.Resource, list.At.Format(time.TimeOnly)))
	}
	return err
}

func (r *run) awaitRenewals(ctx context.Context) (err error) {
	since := time.Now()
	for _, s := range services {
		err = errors.Join(err, persist(ctx, func() error {
			lease, err := r.workload.kube.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, s.lease, metav1.GetOptions{})
			if err == nil && (lease.Spec.RenewTime == nil || lease.Spec.RenewTime.Time.Before(since)) {
				return fmt.Errorf("nobody renews the lease of %s", s.command)
			}
			return err
		}))
	}
	return err
}

// terms counts those of each process by what it printed. A lease would not show a leader that succeeds itself.
func (s *stack) terms(ctx context.Context) (map[string]int, error) {
	terms := map[string]int{}
	for _, service := range services {
		all := 0
		for _, name := range service.replicas() {
			log, err := s.logs(ctx, name)
			if err != nil {
				return nil, err
			}
			terms[name] = bytes.Count(log, []byte("INFO Leading"))
			all += terms[name]
		}
		if all == 0 {
			return nil, fmt.Errorf("no replica of %s says that it has led", service.command)
		}
	}
	return terms, nil
}
