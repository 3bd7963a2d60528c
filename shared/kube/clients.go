// Package kube is how services reach Kubernetes.
package kube

import (
	"errors"
	"fmt"
	"slices"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	mpiclient "github.com/kubeflow/mpi-operator/pkg/client/clientset/versioned"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"
	busclient "volcano.sh/apis/pkg/client/clientset/versioned/typed/bus/v1alpha1"
	volcanoclient "volcano.sh/apis/pkg/client/clientset/versioned/typed/scheduling/v1beta1"
	topologyclient "volcano.sh/apis/pkg/client/clientset/versioned/typed/topology/v1alpha1"
)

// Clients share one connection to the API server. Those of custom resources leave out the values
// that they cannot read, which blame.Of lists, so that no object fails a request.
type Clients struct {
	kubernetes.Interface
	Volcano  volcanoclient.SchedulingV1beta1Interface
	Topology topologyclient.TopologyV1alpha1Interface
	Bus      busclient.BusV1alpha1Interface
	MPI      mpiclient.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	// Host is the API server's URL.
	Host string
}

// NewClients sets no rate limit: the number of writes in flight is bounded, and
// the API server's own priority and fairness does the rest.
func NewClients(config *rest.Config) (*Clients, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent = -1, "muster"
	// Muster runs beside the API server, where compressing lists and watches costs both more than it saves.
	config.DisableCompression = true
	config.Wrap(supervise)
	if config.WarningHandler == nil && config.WarningHandlerWithContext == nil {
		config.WarningHandlerWithContext = &warnings{}
	}
	http, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	volcano, volcanoErr := customClient(config, http, scheduling.SchemeGroupVersion)
	network, topologyErr := customClient(config, http, topology.SchemeGroupVersion)
	commands, busErr := customClient(config, http, bus.SchemeGroupVersion)
	kubeflow, mpiErr := customClient(config, http, mpi.SchemeGroupVersion)
	untyped, untypedErr := dynamic.NewForConfigAndClient(config, http)
	meta, metaErr := metadata.NewForConfigAndClient(config, http)
	config.ContentType = runtime.ContentTypeProtobuf
	core, coreErr := kubernetes.NewForConfigAndClient(config, http)
	return &Clients{
		Interface: core, Volcano: volcanoclient.New(volcano), Topology: topologyclient.New(network), Bus: busclient.New(commands),
		MPI: mpiclient.New(kubeflow), Dynamic: untyped, Metadata: meta, Host: config.Host,
	}, errors.Join(volcanoErr, topologyErr, busErr, mpiErr, untypedErr, metaErr, coreErr)
}

// CheckCRDs returns an error unless the cluster serves Volcano's PodGroups and Queues.
func (c *Clients) CheckCRDs() error {
	served, err := c.Discovery().ServerResourcesForGroupVersion(scheduling.SchemeGroupVersion.String())
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("reaching Kubernetes: %w", err)
	}
	serves := func(name string) bool {
		return slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool { return resource.Name == name })
	}
	if apierrors.IsNotFound(err) || !serves("podgroups") || !serves("queues") {
		return fmt.Errorf("the cluster does not serve podgroups and queues of %s: install the CRDs in deploy/crds with \"muster install-crds\"", scheduling.SchemeGroupVersion)
	}
	return nil
}
