package upstream

import (
	"context"
	"errors"
	"time"

	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/resourceclaim"
	"k8s.io/kubernetes/pkg/controller/volume/ephemeral"
	"k8s.io/kubernetes/pkg/controller/volume/persistentvolume"
	"k8s.io/kubernetes/pkg/features"
)

// binderResync is how soon the binder notices a volume that was made for a claim by name. A real cluster takes 15 s.
const binderResync = time.Second

// RunClaimControllers runs the part of kube-controller-manager that serves claims: the PersistentVolume
// binder, and the controllers that make a pod's ephemeral volume claims and its ResourceClaims.
func RunClaimControllers(ctx context.Context, config *rest.Config, ready func()) error {
	return runManager(ctx, config, ready, addVolumeClaims, addDeviceClaims)
}

func addVolumeClaims(ctx context.Context, m *controllerManager) error {
	core := m.informers.Core().V1()
	// With no volume plugins, the binder leaves all provisioning to others.
	binder, binderErr := persistentvolume.NewController(ctx, persistentvolume.ControllerParameters{
		KubeClient: m.client, SyncPeriod: binderResync, EnableDynamicProvisioning: true,
		VolumeInformer: core.PersistentVolumes(), ClaimInformer: core.PersistentVolumeClaims(),
		ClassInformer: m.informers.Storage().V1().StorageClasses(), PodInformer: core.Pods(), NodeInformer: core.Nodes(),
	})
	ephemeralClaims, err := ephemeral.NewController(ctx, m.client, core.Pods(), core.PersistentVolumeClaims())
	m.add(binder.Run)
	m.addWorkers(ephemeralClaims)
	return errors.Join(binderErr, err)
}

func addDeviceClaims(ctx context.Context, m *controllerManager) error {
	if !feature.DefaultFeatureGate.Enabled(features.DynamicResourceAllocation) {
		return nil
	}
	resource := m.informers.Resource().V1()
	claims, err := resourceclaim.NewController(klog.FromContext(ctx), m.client, m.informers.Core().V1().Pods(),
		m.informers.Scheduling().V1beta1().PodGroups(), resource.ResourceClaims(), resource.ResourceClaimTemplates())
	m.addWorkers(claims)
	return err
}
