package election

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/muster-scheduler/muster/shared/kube"
)

const (
	hedgeAfter     = 700 * time.Millisecond
	requestTimeout = 10 * time.Second
)

var errNoAnswer = errors.New("the API server does not answer")

// dryRun is the key of a context whose update only shows that updates are answered.
type dryRun struct{}

// hedgedClient sends a request again while it is not answered, and takes the first answer. One slow request
// then costs no lease. A write names the version that it replaces, so only one of its copies can land.
type hedgedClient struct {
	coordinationclient.LeaseInterface
}

func (h hedgedClient) Leases(string) coordinationclient.LeaseInterface { return h }

func (h hedgedClient) Get(ctx context.Context, name string, options metav1.GetOptions) (*coordinationv1.Lease, error) {
	return hedge(ctx, func(ctx context.Context) (*coordinationv1.Lease, error) {
		return h.LeaseInterface.Get(ctx, name, options)
	})
}

func (h hedgedClient) Create(ctx context.Context, lease *coordinationv1.Lease, options metav1.CreateOptions) (*coordinationv1.Lease, error) {
	sent := lease.DeepCopy()
	return hedge(ctx, func(ctx context.Context) (*coordinationv1.Lease, error) {
		return h.LeaseInterface.Create(ctx, sent.DeepCopy(), options)
	})
}

func (h hedgedClient) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	if ctx.Value(dryRun{}) != nil {
		options.DryRun = []string{metav1.DryRunAll}
	}
	sent := lease.DeepCopy() // the lock changes its own while slow copies are still under way
	return hedge(ctx, func(ctx context.Context) (*coordinationv1.Lease, error) {
		return h.LeaseInterface.Update(ctx, sent.DeepCopy(), options)
	})
}

func hedge(ctx context.Context, request func(context.Context) (*coordinationv1.Lease, error)) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errNoAnswer)
	defer cancel()
	lease, err := kube.Hedge(ctx, hedgeAfter, func() bool { return true }, request)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return lease, err
}
