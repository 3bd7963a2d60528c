package e2e_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// startLauncher also exempts the launcher's pods from the gate's check, as job-controller does, so only the webhook stands in its way.
const startLauncher = `- patch: {object: jobs.batch/pi-launcher, with: {spec: {suspend: false, template: {metadata: {labels: {muster.sh/passed-gate: "true"}}}}}}`

func TestWebhookFailsClosed(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.startOperator("mpi-operator")
	muster := c.run()
	c.play(oneNode + gatedJob)
	const launcherIsHeld = `
- hold: [{object: jobs.batch/pi-launcher, path: .spec.suspend, matches: "true"}]
  seconds: 1
`
	c.play(startLauncher + launcherIsHeld)

	muster.kill()
	if err := c.stage.Play(t.Context(), startLauncher); err == nil || !strings.Contains(err.Error(), "launcher-gate") {
		t.Errorf("starting the launcher while the gate is down gave %v, want the webhook's failure", err)
	}
	c.play(launcherIsHeld)
	// Jobs that are no launchers never meet the webhook.
	c.play(`
- create:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: ordinary}
    spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.test/idle}]}}}
- patch: {object: jobs.batch/ordinary, with: {spec: {suspend: false}}}
- expect: [{pods: job-name=ordinary, exist: 1}]
`)

	c.run()
	c.play(launcherIsNotEarly)
}

// Two replicas stand behind a Service, while their certificate is rotated as fast as can be and its Secret is lost.
func TestWebhookHasNoGap(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.startOperator("mpi-operator")
	service := newBalancer(c)
	c.play(`
- create: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: release}}
- create: {apiVersion: v1, kind: Service, metadata: {name: gate}, spec: {type: ExternalName, externalName: localhost}}
`)
	flags := func(replica int) []string {
		return []string{
			"--namespace", c.stage.Namespace(), "--webhook-service", "gate:" + service.port, "--webhook-listen", service.replicas[replica],
			"--webhook-owner=release", "--webhook-rotation=5s",
		}
	}
	leader := c.run(flags(0)...)
	c.play(oneNode + gatedJob + startLauncher)
	standby := c.start(c.command("muster", append([]string{"run", "--data-dir", c.Path("standby-data")}, flags(1)...)...))

	secrets := c.kube.CoreV1().Secrets(c.stage.Namespace())
	authorities := sets.New[string]()
	// A request may meet a connection that the test has cut, but never a certificate that is not trusted.
	answered := func() bool {
		err := c.stage.Play(t.Context(), startLauncher)
		if err != nil && strings.Contains(err.Error(), "tls:") {
			t.Fatal(err)
		}
		return err == nil
	}
	c.await("three authorities have served, and both replicas", func() bool {
		service.hangUp()
		c.await("the webhook answers", answered)
		c.play(`- expect: [{object: jobs.batch/pi-launcher, path: .spec.suspend, matches: "true"}]`)
		secret, err := secrets.Get(t.Context(), "muster-run-webhook", metav1.GetOptions{})
		if current := string(secret.Data["current.pem"]); err == nil && current != "" && !authorities.Has(current) {
			authorities.Insert(current)
			if len(authorities) == 2 {
				c.must(secrets.Delete(t.Context(), secret.Name, metav1.DeleteOptions{}))
			}
		}
		return len(authorities) >= 3 && service.served(1) > 0
	})
	leader.stop()
	c.await("the standby answers alone", answered)

	standby.stop()
	c.play(`
- delete: clusterroles.rbac.authorization.k8s.io/release
- expect:
  - {object: mutatingwebhookconfigurations.admissionregistration.k8s.io, path: '.items[*].metadata.name', matches: ""}
  - {object: validatingwebhookconfigurations.admissionregistration.k8s.io, path: '.items[*].metadata.name', matches: ""}
  - {object: validatingadmissionpolicies.admissionregistration.k8s.io, path: '.items[*].metadata.name', matches: ""}
  - {object: validatingadmissionpolicybindings.admissionregistration.k8s.io, path: '.items[*].metadata.name', matches: ""}
  - {object: secrets, path: '.items[*].metadata.name', matches: pi-ssh}
`)
	c.await("the API server has forgotten the webhook", answered)
	c.play(`- expect: [{pods: training.kubeflow.org/job-role=launcher, exist: 1}]`)
}
