package upstream

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
)

// firstStatusLag holds back the first status of a ResourceQuota. A client that is written for clusters with no
// quota controller sets that status itself, right after the creation, and would otherwise meet a conflict.
const firstStatusLag = 200 * time.Millisecond

type laggingQuotas struct {
	client typedcorev1.ResourceQuotasGetter
	seen   corelisters.ResourceQuotaLister
}

func (l laggingQuotas) ResourceQuotas(namespace string) typedcorev1.ResourceQuotaInterface {
	return laggingNamespace{l.client.ResourceQuotas(namespace), l.seen.ResourceQuotas(namespace)}
}

type laggingNamespace struct {
	typedcorev1.ResourceQuotaInterface
	seen corelisters.ResourceQuotaNamespaceLister
}

func (l laggingNamespace) UpdateStatus(ctx context.Context, quota *corev1.ResourceQuota, options metav1.UpdateOptions) (*corev1.ResourceQuota, error) {
	if old, err := l.seen.Get(quota.Name); err == nil && len(old.Status.Hard) == 0 {
		time.Sleep(firstStatusLag)
	}
	return l.ResourceQuotaInterface.UpdateStatus(ctx, quota, options)
}
