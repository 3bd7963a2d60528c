package upstream

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/namespace"
	"k8s.io/kubernetes/pkg/controller/scheduling/podgroupprotection"
	"k8s.io/kubernetes/pkg/controller/serviceaccount"
	"k8s.io/kubernetes/pkg/controller/volume/pvcprotection"
	"k8s.io/kubernetes/pkg/controller/volume/pvprotection"
)

const (
	controllerWorkers = 5
	discoveryPeriod   = 30 * time.Second // how soon the garbage collector notices a new CRD
	namespaceResync   = 5 * time.Minute
)

// RunControllers runs the part of kube-controller-manager that jobs need: the Job, garbage, namespace
// and service-account controllers, and those that let a native PodGroup, a claim or a volume be deleted.
func RunControllers(ctx context.Context, config *rest.Config, ready func()) error {
	client, err := kubernetes.NewForConfig(withProtobuf(config))
	if err != nil {
		return err
	}
	metadataClient, err := metadata.NewForConfig(config)
	if err != nil {
		return err
	}
	logger := klog.FromContext(ctx)
	typed := informers.NewSharedInformerFactory(client, 0)
	all := informerfactory.NewInformerFactory(typed, metadatainformer.NewSharedInformerFactory(metadataClient, 0))
	core := typed.Core().V1()

	// The two nil informers serve a feature gate that is off.
	jobs, err := job.NewController(ctx, client, core.Pods(), typed.Batch().V1().Jobs(), nil, nil)
	if err != nil {
		return err
	}
	accounts, err := serviceaccount.NewServiceAccountsController(logger, core.ServiceAccounts(), core.Namespaces(),
		client, serviceaccount.DefaultServiceAccountsControllerOptions())
	if err != nil {
		return err
	}
	podGroups, err := podgroupprotection.NewPodGroupProtectionController(logger,
		typed.Scheduling().V1beta1().PodGroups(), core.Pods(), client)
	if err != nil {
		return err
	}
	claims, err := pvcprotection.NewPVCProtectionController(logger, core.PersistentVolumeClaims(), core.Pods(), client)
	if err != nil {
		return err
	}
	volumes, err := pvprotection.NewPVProtectionController(logger, core.PersistentVolumes(), client)
	if err != nil {
		return err
	}
	namespaces := namespace.NewNamespaceController(ctx, client, metadataClient,
		client.Discovery().ServerPreferredNamespacedResources, core.Namespaces(), namespaceResync, corev1.FinalizerKubernetes)
	informersStarted := make(chan struct{})
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(client.Discovery()))
	garbage, err := garbagecollector.NewGarbageCollector(ctx, client, metadataClient, mapper,
		garbagecollector.DefaultIgnoredResources(), all, informersStarted)
	if err != nil {
		return err
	}
	all.Start(ctx.Done())
	close(informersStarted)

	var running sync.WaitGroup
	running.Go(func() { jobs.Run(ctx, controllerWorkers) })
	running.Go(func() { accounts.Run(ctx, controllerWorkers) })
	running.Go(func() { podGroups.Run(ctx, controllerWorkers) })
	running.Go(func() { claims.Run(ctx, controllerWorkers) })
	running.Go(func() { volumes.Run(ctx, controllerWorkers) })
	running.Go(func() { namespaces.Run(ctx, controllerWorkers) })
	running.Go(func() { garbage.Run(ctx, controllerWorkers, discoveryPeriod) })
	running.Go(func() { garbage.Sync(ctx, client.Discovery(), discoveryPeriod) })

	// The API server refuses pods in a namespace that has no default account yet.
	defaultAccounts := core.ServiceAccounts().Lister().ServiceAccounts(corev1.NamespaceDefault)
	err = wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		_, err := defaultAccounts.Get("default")
		return err == nil && garbage.IsSynced(logger), nil
	})
	if err == nil {
		ready()
	}
	running.Wait()
	return err
}

// withProtobuf returns a configuration for built-in kinds only: custom resources have no protobuf form.
func withProtobuf(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	return config
}
