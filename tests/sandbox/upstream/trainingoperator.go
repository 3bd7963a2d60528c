package upstream

import (
	"context"
	"errors"

	kubeflowv1 "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	trainingconfig "github.com/kubeflow/training-operator/pkg/config"
	"github.com/kubeflow/training-operator/pkg/controller.v1/common"
	paddle "github.com/kubeflow/training-operator/pkg/controller.v1/paddlepaddle"
	"github.com/kubeflow/training-operator/pkg/controller.v1/pytorch"
	"github.com/kubeflow/training-operator/pkg/controller.v1/tensorflow"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	volcanov1beta1 "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	volcanoclientset "volcano.sh/apis/pkg/client/clientset/versioned"
)

// RunTrainingOperator runs training-operator's PaddleJob, PyTorchJob and TFJob controllers as
// --gang-scheduler-name=volcano would. Its MPIJob is left out: mpi-operator's CRD has the same name.
func RunTrainingOperator(ctx context.Context, config *rest.Config, ready func()) error {
	log.SetLogger(klog.Background())
	trainingconfig.Config.PyTorchInitContainerImage = trainingconfig.PyTorchInitContainerImageDefault
	trainingconfig.Config.PyTorchInitContainerMaxTries = trainingconfig.PyTorchInitContainerMaxTriesDefault

	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), kubeflowv1.AddToScheme(kinds), volcanov1beta1.AddToScheme(kinds)); err != nil {
		return err
	}
	operator, err := manager.New(config, manager.Options{
		Scheme:  kinds,
		Metrics: metricsserver.Options{BindAddress: "0"}, // no listener
	})
	if err != nil {
		return err
	}
	volcanoClient, err := volcanoclientset.NewForConfig(config)
	if err != nil {
		return err
	}
	const workers = 1 // the operator's default
	gangs := common.GenVolcanoSetupFunc(volcanoClient)
	err = errors.Join(
		paddle.NewReconciler(operator, gangs).SetupWithManager(operator, workers),
		pytorch.NewReconciler(operator, gangs).SetupWithManager(operator, workers),
		tensorflow.NewReconciler(operator, gangs).SetupWithManager(operator, workers),
		operator.Add(manager.RunnableFunc(func(context.Context) error { ready(); return nil })),
	)
	if err != nil {
		return err
	}
	return operator.Start(ctx)
}
