package watcher_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
)

func TestWhoseFaultAPodsEndIs(t *testing.T) {
	const (
		member = `
metadata: {name: j-worker-0, ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: j, uid: j, controller: true}]}
spec: {schedulerName: volcano, nodeName: a, restartPolicy: Never, containers: [{name: main, resources: {requests: {memory: 8Gi}}}, {name: aide}]}
status: `
		marked    = `conditions: [{type: DisruptionTarget, status: "True", reason: TerminationByKubelet, message: %q}]`
		forgotten = `lastState: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}`
	)
	shutdown, pressure := fmt.Sprintf(marked, "Pod was terminated in response to imminent node shutdown."), fmt.Sprintf(marked, "The node was low")
	evicted := func(lacking, threshold, container, usage string) string {
		const words = "The node was low on resource: %s. Threshold quantity: %s, available: 1Mi. " +
			"Container %s was using %s, request is 0, has larger consumption of %[1]s. "
		return "phase: Failed, reason: Evicted, " + fmt.Sprintf(marked, fmt.Sprintf(words, lacking, threshold, container, usage))
	}
	for name, c := range map[string]struct{ status, want string }{
		"error":     {`phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 255, reason: Error}}}]`, "Failed {  }"},
		"own limit": {`phase: Failed, reason: Evicted, message: Usage of EmptyDir volume exceeds the limit`, "Failed {  }"},
		"deadline":  {`phase: Failed, reason: DeadlineExceeded`, "Failed {  }"},
		"refusal":   {`phase: Failed, reason: SMTAlignmentError, message: "Pod was rejected: odd"`, "Failed {RefusesPods SMTAlignmentError odd} disrupted refused"},
		"lost race": {`phase: Failed, reason: OutOfcpu`, "Failed {RefusesPods OutOfcpu } disrupted refused"},
		"refusal after a reboot": {
			`phase: Failed, reason: UnexpectedAdmissionError, containerStatuses: [{lastState: {terminated: {exitCode: 137}}}]`,
			"Failed {RefusesPods UnexpectedAdmissionError } disrupted",
		},
		"reboot":          {`phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 255, reason: Unknown}}}]`, "Failed {ShutDown  } disrupted"},
		"wiped in reboot": {`phase: Failed, containerStatuses: [{restartCount: 1, ` + forgotten + `}]`, "Failed {ShutDown  } disrupted"},
		"wiped, deleted":  {`phase: Failed, containerStatuses: [{` + forgotten + `}]`, "Failed {  }"},
		"own pressure":    {evicted("memory", "100Mi", "main", "9Gi"), "Failed {  }"},
		"own pressure, 0": {strings.Replace(evicted("memory", "100Mi", "main", "9Gi"), "Failed", "Succeeded", 1), "Failed {  }"},
		"greedy sidecar":  {evicted("memory", "100Mi", "aide", "1Gi"), "Failed {  } disrupted"},
		"full disk":       {evicted("ephemeral-storage", "10Gi", "main", "44Ki"), "Failed {  } disrupted"},
		"shutdown":        {`phase: Failed, reason: Terminated, ` + shutdown, "Failed {ShutDown  } disrupted"},
		"shutdown with 0": {`phase: Succeeded, ` + shutdown, "Failed {ShutDown  } disrupted"},
		"pressure":        {`phase: Failed, reason: Evicted, ` + pressure, "Failed {  } disrupted"},
		"devices": {
			`phase: Running, containerStatuses: [{allocatedResourcesStatus: [{resources: [
  {resourceID: a, health: Unknown}, {resourceID: c, health: Unhealthy}, {resourceID: b, health: Unhealthy}]}]}]`,
			"Running {UnhealthyDevice b }",
		},
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(member+"{"+c.status+"}"), &pod); err != nil {
			t.Fatal(name, err)
		}
		fact := watcher.Project(&pod).(*events.Pod)
		got := fmt.Sprint(fact.Phase, " ", fact.Mishap)
		if fact.Member.Disrupted {
			got += " disrupted"
		}
		if fact.Member.Refused {
			got += " refused"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
