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

// MPIOperator is mpi-operator's controller, as --gang-scheduling=volcano would run it. The operator's own
// entry point is no use here, because it always listens on port 8080 of every interface.
type MPIOperator struct {
	// Flags are those of the operator's own that set its pace and its namespace.
	Flags    *flag.FlagSet
	settings *options.ServerOption
}

// NewMPIOperator has the operator's defaults.
func NewMPIOperator() MPIOperator {
	o := MPIOperator{flag.NewFlagSet("mpi-operator", flag.ContinueOnError), options.NewServerOption()}
	all := flag.NewFlagSet("", flag.ContinueOnError)
	o.settings.AddFlags(all)
	for _, name := range []string{"namespace", "threadiness", "controller-queue-rate-limit", "controller-queue-burst"} {
		o.Flags.Var(all.Lookup(name).Value, name, all.Lookup(name).Usage)
	}
	o.settings.GangSchedulingName, o.settings.Namespace = options.GangSchedulerVolcano, metav1.NamespaceAll
	return o
}

// Run works until the context ends.
func (o MPIOperator) Run(ctx context.Context, config *rest.Config, ready func()) error {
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
	kube := informers.NewSharedInformerFactoryWithOptions(kubeClient, 0, informers.WithNamespace(o.settings.Namespace))
	mpi := mpiinformers.NewSharedInformerFactoryWithOptions(mpiClient, 0, mpiinformers.WithNamespace(o.settings.Namespace))
	core := kube.Core().V1()
	operator, err := controller.NewMPIJobController(ctx, kubeClient, mpiClient, volcanoClient, nil,
		core.ConfigMaps(), core.Secrets(), core.Services(), kube.Batch().V1().Jobs(), core.Pods(),
		kube.Scheduling().V1().PriorityClasses(), mpi.Kubeflow().V2beta1().MPIJobs(), o.settings)
	if err != nil {
		return err
	}
	kube.Start(ctx.Done())
	mpi.Start(ctx.Done())
	operator.PodGroupCtrl.StartInformerFactory(ctx.Done())
	kube.WaitForCacheSync(ctx.Done())
	mpi.WaitForCacheSync(ctx.Done())
	ready()
	return operator.Run(o.settings.Threadiness, ctx.Done())
}
