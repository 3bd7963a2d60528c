package workloads_test

import (
	"context"
	"errors"

	rayconfig "github.com/ray-project/kuberay/ray-operator/apis/config/v1alpha1"
	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/batchscheduler"
	rayutils "github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils/dashboardclient"
	raytypes "github.com/ray-project/kuberay/ray-operator/controllers/ray/utils/types"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	jobsetv1alpha2 "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	jobsetcontrollers "sigs.k8s.io/jobset/pkg/controllers"
	jobsetwebhooks "sigs.k8s.io/jobset/pkg/webhooks"
	lwsv1 "sigs.k8s.io/lws/api/leaderworkerset/v1"
	lwscontrollers "sigs.k8s.io/lws/pkg/controllers"
	"sigs.k8s.io/lws/pkg/schedulerprovider"
	lwswebhooks "sigs.k8s.io/lws/pkg/webhooks"
)

// operator is another project's controllers, with the manifests that its Go module carries.
type operator struct {
	module   string
	crds     []string
	webhooks []string
	// podLabel is on the pods that its webhooks see. The project's kustomization adds that selector to the manifests.
	podLabel    string
	addToScheme func(*runtime.Scheme) error
	setUp       func(context.Context, manager.Manager) error
}

var operators = []operator{{
	module:      "sigs.k8s.io/jobset",
	crds:        []string{"config/components/crd/bases"},
	webhooks:    []string{"config/components/webhook/manifests.yaml"},
	podLabel:    jobsetv1alpha2.JobSetNameKey,
	addToScheme: jobsetv1alpha2.AddToScheme,
	setUp:       setUpJobSet,
}, {
	module:      "sigs.k8s.io/lws",
	crds:        []string{"config/crd/bases/leaderworkerset.x-k8s.io_leaderworkersets.yaml"},
	webhooks:    []string{"config/webhook/manifests.yaml"},
	podLabel:    lwsv1.SetNameLabelKey,
	addToScheme: lwsv1.AddToScheme,
	setUp:       setUpLeaderWorkerSet,
}, {
	module:      "github.com/ray-project/kuberay/ray-operator",
	crds:        []string{"config/crd/bases/ray.io_rayclusters.yaml", "config/crd/bases/ray.io_rayjobs.yaml"},
	addToScheme: rayv1.AddToScheme,
	setUp:       setUpKubeRay,
}}

func setUpJobSet(ctx context.Context, m manager.Manager) error {
	recorder := m.GetEventRecorder("jobset")
	return errors.Join(
		jobsetcontrollers.SetupJobSetIndexes(ctx, m.GetFieldIndexer()),
		jobsetcontrollers.SetupPodIndexes(ctx, m.GetFieldIndexer()),
		jobsetcontrollers.NewJobSetReconciler(m.GetClient(), m.GetScheme(), recorder).SetupWithManager(m),
		jobsetcontrollers.NewPodReconciler(m.GetClient(), m.GetScheme(), recorder).SetupWithManager(m),
		jobsetwebhooks.Setup(m),
	)
}

// setUpLeaderWorkerSet does what "schedulerProvider: volcano" would.
func setUpLeaderWorkerSet(_ context.Context, m manager.Manager) error {
	recorder, gangs := m.GetEventRecorder("leaderworkerset"), schedulerprovider.NewVolcanoProvider(m.GetClient())
	return errors.Join(
		lwscontrollers.SetupIndexes(m.GetFieldIndexer()),
		lwscontrollers.NewLeaderWorkerSetReconciler(m.GetClient(), m.GetScheme(), recorder).SetupWithManager(m),
		lwscontrollers.NewPodReconciler(m.GetClient(), m.GetScheme(), recorder, gangs).SetupWithManager(m),
		lwswebhooks.SetupLeaderWorkerSetWebhook(m),
		lwswebhooks.NewPodWebhook(gangs).Setup(m),
	)
}

// setUpKubeRay does what --batch-scheduler=volcano would.
func setUpKubeRay(ctx context.Context, m manager.Manager) error {
	gangs, err := batchscheduler.NewSchedulerManager(ctx, rayconfig.Configuration{BatchScheduler: "volcano"}, m.GetConfig(), m.GetClient())
	if err != nil {
		return err
	}
	const workers = 1 // the operator's default
	return errors.Join(
		ray.NewReconciler(m, ray.RayClusterReconcilerOptions{BatchSchedulerManager: gangs}).SetupWithManager(m, workers),
		ray.NewRayJobReconciler(ctx, m, ray.RayJobReconcilerOptions{BatchSchedulerManager: gangs}, rayDashboards{}).SetupWithManager(m, workers),
	)
}

// rayDashboards stands in for Ray itself, which does not run. Every job has succeeded there, so a RayJob ends with its submitter.
type rayDashboards struct {
	rayutils.ClientProvider // only a RayService needs the rest
}

func (rayDashboards) GetDashboardClient(context.Context, manager.Manager) func(*rayv1.RayCluster, string) (dashboardclient.RayDashboardClientInterface, error) {
	succeeded := func(context.Context, string) (*raytypes.RayJobInfo, error) {
		return &raytypes.RayJobInfo{JobStatus: rayv1.JobStatusSucceeded}, nil
	}
	dashboard := &rayutils.FakeRayDashboardClient{}
	dashboard.GetJobInfoMock.Store(&succeeded)
	return func(*rayv1.RayCluster, string) (dashboardclient.RayDashboardClientInterface, error) {
		return dashboard, nil
	}
}
