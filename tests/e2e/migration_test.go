package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TestFromVolcanoAndBack takes the steps of docs/from-volcano.md, and plays Volcano's part itself.
func TestFromVolcanoAndBack(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.play(oneNode + volcanoRights + volcanoDeployment + `
- create:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: batch-conf}
    data: {volcano-scheduler.conf: "{actions: 'allocate, reclaim', tiers: [{plugins: [{name: gang}, {name: tdm}]}]}"}
`)
	c.consultDoctor()
	c.shadowVolcano()

	c.startOperator("mpi-operator")
	muster := c.run()
	muster.awaitLog("Muster writes nothing while Volcano runs")
	c.expectUntouched("passed-over")
	if hooks := c.webhooks(); len(hooks) > 0 {
		t.Errorf("beside Volcano, Muster registered %v", hooks)
	}
	c.play(`- patch: {object: deployments.apps/batch, with: {spec: {replicas: 0}}}`)
	c.expectRunning("passed-over", 2)
	c.play(gatedJob)

	c.expectFailure([]string{"cleanup", "--wait=0"}, "still renews its leases")
	muster.kill()
	c.muster("cleanup")
	c.play(`- expect: [{pods: training.kubeflow.org/job-role=launcher, exist: 1}, {pods: gang=passed-over, running: 2}]`)
	if hooks, leases := c.webhooks(), c.leases(); len(hooks)+len(leases) > 0 {
		t.Errorf("the clean-up left the webhooks %v and the leases %v", hooks, leases)
	}
	if output := c.muster("cleanup"); output != "" {
		t.Errorf("a second clean-up had work to do:\n%s", output)
	}
}

func (c *cluster) consultDoctor() {
	c.t.Helper()
	output := c.muster("doctor")
	for _, text := range []string{"Volcano: It runs (Deployment", "plugin tdm: No equal", "evict: true", "problems: 0"} {
		if !strings.Contains(output, text) {
			c.t.Errorf("muster doctor did not say %q:\n%s", text, output)
		}
	}
	c.play(`
- patch:
    object: customresourcedefinitions.apiextensions.k8s.io/queues.scheduling.volcano.sh
    with: {metadata: {annotations: {meta.helm.sh/release-name: volcano, meta.helm.sh/release-namespace: volcano-system}}}
- create:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: mpi}
    spec:
      selector: &mpi {matchLabels: {app: mpi}}
      template: {metadata: {labels: {app: mpi}}, spec: {containers: [{name: main, image: example.test/mpi-operator, args: [--gang-scheduling, scheduler-plugins]}]}}
- create:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: training}
    spec:
      selector: *mpi
      template: {metadata: {labels: {app: mpi}}, spec: {containers: [{name: training-operator, image: example.test/idle, args: [--gang-scheduler-name=volcano]}]}}
- create:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: muster-job-controller}
    spec:
      selector: *mpi
      template: {metadata: {labels: {app: mpi}}, spec: {containers: [{name: main, image: example.test/muster, args: [job-controller, --run-kinds=tfjobs]}]}}
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: too-few}
    spec: {minAvailable: 2, tasks: [{name: a, replicas: 1, template: {spec: {containers: [{name: main, image: example.test/idle}]}}}]}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: odd, annotations: {volcano.sh/numa-topology-policy: restricted}}
    spec:
      schedulerName: volcano
      containers: [{name: main, image: example.test/idle, resources: {limits: {volcano.sh/vgpu-number: 1}}}]
      volumes: [{name: disk, awsElasticBlockStore: {volumeID: v}}]
- create: {apiVersion: v1, kind: Pod, metadata: {name: by-hand}, spec: {containers: [{name: main, image: example.test/idle, command: [/bin/vc-scheduler]}]}}
- create:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: left-over}
    webhooks:
    - name: hypernodes.example.test
      admissionReviewVersions: [v1]
      sideEffects: None
      clientConfig: {service: {namespace: default, name: gone}}
      rules: [{operations: [CREATE], apiGroups: [topology.volcano.sh], apiVersions: [v1alpha1], resources: [hypernodes]}]
`)
	c.expectFailure([]string{"doctor"},
		"Helm release volcano-system/volcano: It owns queues.scheduling.volcano.sh",
		"/mpi: It lacks --gang-scheduling=volcano", "/training: It makes PodGroups",
		"left-over: It is dead, and refuses writes to hypernodes.topology.volcano.sh",
		"inline disk", "volcano.sh/vgpu-number", "numa-topology-policy", "Volcano outside a Deployment", "problems: 6",
		"TFJob: Both Muster and", "Muster would refuse to run them: \"spec.minAvailable")
	c.play(`
- delete: pods/odd
- delete: jobs.batch.volcano.sh/too-few
- delete: validatingwebhookconfigurations.admissionregistration.k8s.io/left-over
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: root}, spec: {weight: 1}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {weight: 1}}
`)
}

// shadowVolcano leaves the gang "passed-over" waiting.
func (c *cluster) shadowVolcano() {
	c.t.Helper()
	c.play(`- gang: {name: forced, spec: {minMember: 1, queue: none}, roles: [{name: worker, replicas: 1}]}`)
	c.submit("passed-over", 2)
	shadow := c.start(c.command("muster", "shadow", "--patience=1s"))
	shadow.awaitLog(fmt.Sprintf("would-bind %s/passed-over: Muster would have bound 2 of its pods", c.stage.Namespace()))

	pods := c.kube.CoreV1().Pods(c.stage.Namespace())
	forced, err := pods.List(c.t.Context(), metav1.ListOptions{LabelSelector: "gang=forced"})
	c.must(err)
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: forced.Items[0].Name}, Target: corev1.ObjectReference{Kind: "Node", Name: "a"}}
	c.must(pods.Bind(c.t.Context(), binding, metav1.CreateOptions{}))
	shadow.awaitLog(`/forced: Volcano has started it. Muster would not have: Queue "none" does not exist.`)
	shadow.stop()
	shadow.awaitLog("1 would-wait, 1 would-bind")
	if leases := c.leases(); len(leases) > 0 {
		c.t.Errorf("shadow mode took the leases %v", leases)
	}
}

func (c *cluster) webhooks() (names []string) {
	c.t.Helper()
	mutating, err := c.kube.AdmissionregistrationV1().MutatingWebhookConfigurations().List(c.t.Context(), metav1.ListOptions{})
	c.must(err)
	validating, err := c.kube.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(c.t.Context(), metav1.ListOptions{})
	c.must(err)
	policies, err := c.kube.AdmissionregistrationV1().ValidatingAdmissionPolicies().List(c.t.Context(), metav1.ListOptions{})
	c.must(err)
	for _, policy := range policies.Items {
		names = append(names, policy.Name)
	}
	for _, configuration := range mutating.Items {
		names = append(names, configuration.Name)
	}
	for _, configuration := range validating.Items {
		names = append(names, configuration.Name)
	}
	return names
}
