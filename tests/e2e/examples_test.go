package e2e_test

import (
	"io/fs"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/deploy/examples"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

// The demo runs the examples on Muster alone. Here the stock operators run Kubeflow's.
func TestExamplesRunAsWritten(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{Nodes: 4})
	files, err := fs.Glob(examples.Files, "*.yaml")
	c.must(err)
	for _, file := range files {
		objects, err := sandbox.ReadManifest(examples.Files, file)
		c.must(err)
		c.must(c.Create(t.Context(), objects...))
	}
	for _, job := range []struct {
		name, selector string
		pods           int
	}{
		{"the MPIJob's launcher", "training.kubeflow.org/job-role=launcher", 1},
		{"the PaddleJob", "training.kubeflow.org/job-name=resnet", 2},
		{"the gang of bare pods", "!training.kubeflow.org/job-name,!volcano.sh/job-name,!batch.kubernetes.io/job-name", 4},
		{"the Job of a native PodGroup", "batch.kubernetes.io/job-name=native", 2},
		{"the Volcano Job's workers", "volcano.sh/job-name=wide-deep", 4},
	} {
		c.await(job.name+" has succeeded", func() bool {
			pods, err := c.kube.CoreV1().Pods(metav1.NamespaceDefault).List(t.Context(),
				metav1.ListOptions{LabelSelector: job.selector, FieldSelector: "status.phase=" + string(corev1.PodSucceeded)})
			c.must(err)
			return len(pods.Items) == job.pods
		})
	}
}
