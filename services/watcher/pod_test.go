package watcher_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
)

func project(t *testing.T, spec string) *events.Pod {
	t.Helper()
	pod := &corev1.Pod{Spec: corev1.PodSpec{SchedulerName: events.SchedulerName}}
	if err := yaml.UnmarshalStrict([]byte(spec), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	return watcher.Project(pod).(*events.Pod)
}

func TestRequestsAreTheKubelets(t *testing.T) {
	const main = `containers: [{name: main, resources: {requests: {cpu: 1}}}]`
	for spec, want := range map[string]string{
		`containers: [{name: main}]`:                `{"pods":1}`,
		main + "\noverhead: {cpu: 250m}":            `{"cpu":1250,"pods":1}`,
		main + "\nresources: {requests: {cpu: 3}}":  `{"cpu":3000,"pods":1}`,
		main + "\noverhead: {memory: 100E, cpu: 0}": `{"cpu":1000,"memory":281474976710656,"pods":1}`,
		main + `
initContainers:
- {name: sidecar, restartPolicy: Always, resources: {requests: {cpu: 1}}}
- {name: fetch, resources: {requests: {cpu: 3}}}`: `{"cpu":4000,"pods":1}`,
	} {
		if got := string(events.JSON(project(t, spec).Needs.Requests)); got != want {
			t.Errorf("%s\nrequests %s, want %s", spec, got, want)
		}
	}
}

func TestFactsCarryNoCommandOrEnvironment(t *testing.T) {
	fact := project(t, `containers: [{name: main, image: hidden, command: [hidden], args: [hidden], env: [{name: hidden, value: hidden}]}]`)
	if text := string(events.JSON(fact)); strings.Contains(text, "hidden") {
		t.Errorf("the fact is %s", text)
	}
}

func TestOversizedPodIsRefusedAndStaysSmall(t *testing.T) {
	fact := project(t, "tolerations: ["+strings.Repeat("{key: "+strings.Repeat("k", 2000)+"}, ", 200)+"]")
	if size := len(events.JSON(fact)); size > 1000 || !strings.Contains(fact.Needs.Unsupported, "256 KiB") {
		t.Errorf("the fact has %d bytes, and says %q", size, fact.Needs.Unsupported)
	}
}
