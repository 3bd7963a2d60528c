package e2e_test

import (
	"strings"
	"testing"
)

func TestWebhookFailsClosed(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.start(c.command("muster-sandbox", "mpi-operator"))
	muster := c.run()
	c.play(oneNode + gatedJob)
	const startLauncher = `- patch: {object: jobs.batch/pi-launcher, with: {spec: {suspend: false}}}`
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
