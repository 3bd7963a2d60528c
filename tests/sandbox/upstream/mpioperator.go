package upstream

import (
	"context"
	"flag"

	"github.com/kubeflow/mpi-operator/cmd/mpi-operator/app/options"
	mpiclientset "github.com/kubeflow/mpi-operator/pkg/client/clientset/versioned"
	mpischeme "github.com/kubeflow/mpi-operator/pkg/client/clientset/versioned/scheme"
	mpiinformers "github.com/kubeflow/mpi-operator/pkg/client/informers/externalversions"
	"github.com/kubeflow/mpi-operator/pkg/controller"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	volcanoclientset "volcano.sh/apis/pkg/client/clientset/versioned"
)

// RunMPIOperator runs mpi-operator's controller as --gang-scheduling=volcano would. The operator's own
// entry point is no use here, because it always listens on port 8080 of every interface.
func RunMPIOperator(ctx context.Context, config *rest.Config, ready func()) error {
	// Start from the defaults of the operator's flags.
	settings := options.NewServerOption()
	settings.AddFlags(flag.NewFlagSet("mpi-operator", flag.ContinueOnError))
	settings.GangSchedulingName = options.GangSchedulerVolcano
	settings.Namespace = metav1.NamespaceAll

	kubeClient, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	mpiClient, err := mpiclientset.NewForConfig(config)
	if err != nil {
		return err
	}
	volcanoClient, err := volcanoclientset.NewForConfig(config)
	if err != nil {
		return err
	}
	// The event recorder looks up the kind of an MPIJob in the global scheme.
	if err := mpischeme.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	kube := informers.NewSharedInformerFactory(kubeClient, 0)
	mpi := mpiinformers.NewSharedInformerFactory(mpiClient, 0)
	core := kube.Core().V1()
	operator, err := controller.NewMPIJobController(ctx, kubeClient, mpiClient, volcanoClient, nil,
		core.ConfigMaps(), core.Secrets(), core.Services(), kube.Batch().V1().Jobs(), core.Pods(),
		kube.Scheduling().V1().PriorityClasses(), mpi.Kubeflow().V2beta1().MPIJobs(), settings)
	if err != nil {
		return err
	}
	kube.Start(ctx.Done())
	mpi.Start(ctx.Done())
	operator.PodGroupCtrl.StartInformerFactory(ctx.Done())
	kube.WaitForCacheSync(ctx.Done())
	mpi.WaitForCacheSync(ctx.Done())
	ready()
	return operator.Run(settings.Threadiness, ctx.Done())
}
