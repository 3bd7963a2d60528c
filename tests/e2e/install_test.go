package e2e_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/muster-scheduler/muster/deploy/crds"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

var (
	mpiJobs = schema.GroupVersionResource{Group: "kubeflow.org", Version: "v2beta1", Resource: "mpijobs"}
	queues  = schema.GroupVersionResource{Group: "scheduling.volcano.sh", Version: "v1beta1", Resource: "queues"}
)

func TestMPIJobsMayBeInstalledLater(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.uninstall(mpiJobs)
	c.run()
	c.play(oneNode)
	c.expectScheduling("without")

	c.install(mpiJobs)
	c.startOperator("mpi-operator")
	c.play(gatedJob + launcherIsNotEarly)
}

func TestSetupMistakesAreNamed(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	for _, s := range services {
		c.expectFailure([]string{s.command}, "MUSTER_NATS_URL is not set", "muster run")
	}
	c.expectFailure([]string{"export", "--data-dir", c.dataDir}, "found no log", c.dataDir)
	c.uninstall(queues)
	c.expectFailure([]string{"run", "--data-dir", c.dataDir}, "scheduling.volcano.sh/v1beta1", "install the CRDs")

	// Doing as the message says is enough.
	c.install(queues)
	c.run()
	c.play(oneNode)
	c.expectScheduling("g")
}

func (c *cluster) uninstall(resource schema.GroupVersionResource) {
	c.t.Helper()
	c.play("- delete: customresourcedefinitions.apiextensions.k8s.io/" + resource.GroupResource().String())
	c.await(resource.Resource+" are gone", func() bool { return !c.serves(resource) })
}

func (c *cluster) install(resource schema.GroupVersionResource) {
	c.t.Helper()
	objects, err := sandbox.ReadManifest(crds.Files, resource.Group+"_"+resource.Resource+".yaml")
	c.must(err)
	c.must(c.Create(c.t.Context(), objects...))
	c.await(resource.Resource+" are served", func() bool { return c.serves(resource) })
}

func (c *cluster) serves(resource schema.GroupVersionResource) bool {
	served, err := c.kube.Discovery().ServerResourcesForGroupVersion(resource.GroupVersion().String())
	return err == nil && slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource })
}
