package upstream

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	quota "k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/scale"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/disruption"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/namespace"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"k8s.io/kubernetes/pkg/controller/resourcequota"
	"k8s.io/kubernetes/pkg/controller/scheduling/podgroupprotection"
	"k8s.io/kubernetes/pkg/controller/serviceaccount"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"k8s.io/kubernetes/pkg/controller/volume/pvcprotection"
	"k8s.io/kubernetes/pkg/controller/volume/pvprotection"
	"k8s.io/kubernetes/pkg/features"
	quotainstall "k8s.io/kubernetes/pkg/quota/v1/install"
)

// These are kube-controller-manager's.
const (
	discoveryPeriod = 30 * time.Second // how soon the garbage collector and quotas notice a new CRD
	resyncPeriod    = 5 * time.Minute  // of namespaces and quotas
)

// RunControllers runs the part of kube-controller-manager that every sandbox has.
func RunControllers(ctx context.Context, config *rest.Config, ready func()) error {
	return runManager(ctx, config, ready, addWorkloads, addBudgets, addQuotas, addNamespaces, addProtection, addGarbageCollector)
}

func addWorkloads(ctx context.Context, m *controllerManager) error {
	core, apps := m.informers.Core().V1(), m.informers.Apps().V1()
	// The two nil informers serve a feature gate that is off.
	jobs, jobsErr := job.NewController(ctx, m.client, core.Pods(), m.informers.Batch().V1().Jobs(), nil, nil)
	deployments, deploymentsErr := deployment.NewDeploymentController(ctx, apps.Deployments(), apps.ReplicaSets(), core.Pods(), m.client)
	m.addWorkers(jobs, deployments,
		replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), core.Pods(), m.client, replicaset.BurstReplicas),
		statefulset.NewStatefulSetController(ctx, core.Pods(), apps.StatefulSets(), core.PersistentVolumeClaims(), apps.ControllerRevisions(), m.client))
	return errors.Join(jobsErr, deploymentsErr)
}

func addBudgets(ctx context.Context, m *controllerManager) error {
	core, apps := m.informers.Core().V1(), m.informers.Apps().V1()
	scales, err := scale.NewForConfig(rest.CopyConfig(m.config), m.mapper, dynamic.LegacyAPIPathResolverFunc, scale.NewDiscoveryScaleKindResolver(m.client.Discovery()))
	if err != nil {
		return err
	}
	m.addWorkers(disruption.NewDisruptionController(ctx, core.Pods(), m.informers.Policy().V1().PodDisruptionBudgets(), core.ReplicationControllers(),
		apps.ReplicaSets(), apps.Deployments(), apps.StatefulSets(), m.client, m.mapper, scales, m.client.Discovery()))
	return nil
}

func addQuotas(ctx context.Context, m *controllerManager) error {
	kinds, err := quotainstall.NewQuotaConfigurationForControllers(quota.ListerFuncForResourceFunc(m.informers.ForResource), m.informers)
	if err != nil {
		return err
	}
	informer, discover := m.informers.Core().V1().ResourceQuotas(), m.client.Discovery().ServerPreferredNamespacedResources
	quotas, err := resourcequota.NewController(ctx, &resourcequota.ControllerOptions{
		QuotaClient:               laggingQuotas{m.client.CoreV1(), informer.Lister()},
		ResourceQuotaInformer:     informer,
		ResyncPeriod:              controller.StaticResyncPeriodFunc(resyncPeriod),
		ReplenishmentResyncPeriod: controller.NoResyncPeriodFunc,
		InformerFactory:           m.anyInformers,
		InformersStarted:          m.informersStarted,
		DiscoveryFunc:             discover,
		IgnoredResourcesFunc:      kinds.IgnoredResources,
		Registry:                  quota.NewRegistry(kinds.Evaluators()),
		UpdateFilter:              quotainstall.DefaultUpdateFilter(),
	})
	m.addWorkers(quotas)
	m.add(func(ctx context.Context) { quotas.Sync(ctx, discover, discoveryPeriod) })
	return err
}

func addNamespaces(ctx context.Context, m *controllerManager) error {
	core := m.informers.Core().V1()
	accounts, err := serviceaccount.NewServiceAccountsController(klog.FromContext(ctx), core.ServiceAccounts(), core.Namespaces(),
		m.client, serviceaccount.DefaultServiceAccountsControllerOptions())
	m.addWorkers(accounts, namespace.NewNamespaceController(ctx, m.client, m.metadata,
		m.client.Discovery().ServerPreferredNamespacedResources, core.Namespaces(), resyncPeriod, corev1.FinalizerKubernetes))
	// The API server refuses pods in a namespace that has no default account yet.
	m.readyWhen = append(m.readyWhen, func() bool {
		_, err := core.ServiceAccounts().Lister().ServiceAccounts(corev1.NamespaceDefault).Get("default")
		return err == nil
	})
	return err
}

// addProtection adds the controllers that let a claim, a volume or a native PodGroup be deleted.
func addProtection(ctx context.Context, m *controllerManager) error {
	core, logger := m.informers.Core().V1(), klog.FromContext(ctx)
	claims, claimsErr := pvcprotection.NewPVCProtectionController(logger, core.PersistentVolumeClaims(), core.Pods(), m.client)
	volumes, volumesErr := pvprotection.NewPVProtectionController(logger, core.PersistentVolumes(), m.client)
	m.addWorkers(claims, volumes)
	if !feature.DefaultFeatureGate.Enabled(features.GenericWorkload) {
		return errors.Join(claimsErr, volumesErr)
	}
	podGroups, err := podgroupprotection.NewPodGroupProtectionController(logger, m.informers.Scheduling().V1beta1().PodGroups(), core.Pods(), m.client)
	m.addWorkers(podGroups)
	return errors.Join(claimsErr, volumesErr, err)
}

func addGarbageCollector(ctx context.Context, m *controllerManager) error {
	garbage, err := garbagecollector.NewGarbageCollector(ctx, m.client, m.metadata, m.mapper,
		garbagecollector.DefaultIgnoredResources(), m.anyInformers, m.informersStarted)
	m.add(func(ctx context.Context) { garbage.Run(ctx, controllerWorkers, discoveryPeriod) },
		func(ctx context.Context) { garbage.Sync(ctx, m.client.Discovery(), discoveryPeriod) })
	m.readyWhen = append(m.readyWhen, func() bool { return garbage.IsSynced(klog.FromContext(ctx)) })
	return err
}
