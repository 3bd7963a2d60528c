package upstream

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/resourceclaim"
	"k8s.io/kubernetes/pkg/controller/volume/ephemeral"
	"k8s.io/kubernetes/pkg/controller/volume/persistentvolume"
)

// binderResync is how soon the binder notices a volume that was made for a claim by name. A real cluster takes 15 s.
const binderResync = time.Second

// RunClaimControllers runs the part of kube-controller-manager that serves claims: the PersistentVolume
// binder, and the controllers that make a pod's ephemeral volume claims and its ResourceClaims.
func RunClaimControllers(ctx context.Context, config *rest.Config, ready func()) error {
	client, err := kubernetes.NewForConfig(withProtobuf(config))
	if err != nil {
		return err
	}
	all := informers.NewSharedInformerFactory(client, 0)
	core, resource := all.Core().V1(), all.Resource().V1()

	// With no volume plugins, the binder leaves all provisioning to others.
	binder, err := persistentvolume.NewController(ctx, persistentvolume.ControllerParameters{
		KubeClient: client, SyncPeriod: binderResync, EnableDynamicProvisioning: true,
		VolumeInformer: core.PersistentVolumes(), ClaimInformer: core.PersistentVolumeClaims(),
		ClassInformer: all.Storage().V1().StorageClasses(), PodInformer: core.Pods(), NodeInformer: core.Nodes(),
	})
	if err != nil {
		return err
	}
	ephemeralClaims, err := ephemeral.NewController(ctx, client, core.Pods(), core.PersistentVolumeClaims())
	if err != nil {
		return err
	}
	deviceClaims, err := resourceclaim.NewController(klog.FromContext(ctx), client, core.Pods(),
		all.Scheduling().V1beta1().PodGroups(), resource.ResourceClaims(), resource.ResourceClaimTemplates())
	if err != nil {
		return err
	}
	all.Start(ctx.Done())

	var running sync.WaitGroup
	running.Go(func() { binder.Run(ctx) })
	running.Go(func() { ephemeralClaims.Run(ctx, controllerWorkers) })
	running.Go(func() { deviceClaims.Run(ctx, controllerWorkers) })
	all.WaitForCacheSync(ctx.Done())
	ready()
	running.Wait()
	return nil
}
