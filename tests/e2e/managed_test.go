package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

// A cluster with a mirror for its images, variables that every pod is given, and a network that leads the API server astray.
func TestManagedCluster(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	stranger := httptest.NewTLSServer(http.NotFoundHandler())
	defer stranger.Close()
	astray, err := url.Parse(stranger.URL)
	c.must(err)

	c.play(oneNode + "\n- create: {apiVersion: v1, kind: Service, metadata: {name: hooks}, spec: {type: ExternalName, externalName: localhost}}")
	cmd := c.command("muster", "run", "--data-dir", c.dataDir, "--namespace", c.stage.Namespace(),
		"--webhook-listen=127.0.0.1:0", "--webhook-service=hooks:"+astray.Port(),
		"--run-kinds=pytorchjobs", "--pytorch-init-container-image=mirror.example.test/busybox")
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+startCollector(t).httpURL,
		"OTEL_TRACES_EXPORTER=otlp,console", "OTEL_RESOURCE_ATTRIBUTES=oops", "OTEL_BSP_MAX_QUEUE_SIZE=-1")
	muster := c.start(cmd)
	muster.awaitLog("INFO Ready")
	muster.awaitLog("OTEL_BSP_MAX_QUEUE_SIZE is ignored")
	c.play(`
- create:
    apiVersion: kubeflow.org/v1
    kind: PyTorchJob
    metadata: {name: torch}
    spec:
      pytorchReplicaSpecs:
        Master: &role {replicas: 1, template: {spec: {containers: [{name: pytorch, image: example.test/torch}]}}}
        Worker: *role
- expect: [{object: pods/torch-worker-0, path: '.spec.initContainers[0].image', matches: mirror.example.test/busybox}]
`)

	c.expectFailure([]string{"doctor"}, "problems: 2", "muster-launcher-gate: Its webhooks do not work", "muster-job-controller: Its webhooks do not work",
		"x509", "webhooks.port=10250", "webhooks.hostNetwork=true")
	c.play(`- delete: services/hooks`)
	c.expectFailure([]string{"doctor"}, "problems: 2", "/hooks does not exist. Start Muster")
	// The probes stop nobody else, and leave nothing.
	c.play(`
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1}}
- expect: [{object: queues.scheduling.volcano.sh, path: '.items[*].metadata.name', matches: default root team}]
`)
}
