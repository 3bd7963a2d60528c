package blame_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/shared/blame"
)

func TestDecodeNamesTheValueAndReadsTheRest(t *testing.T) {
	const quantity = `spec.overhead.cpu: Invalid value: `
	for fields, want := range map[string]string{
		`overhead: {cpu: "1e99"}`:                                             "",
		`nodeSelector: {commit: "8e12345"}`:                                   "",
		`overhead: {cpu: "1e9.5"}`:                                            quantity + `"1e9.5": must be a quantity, such as`,
		`overhead: {cpu: "1e100"}`:                                            quantity + `"1e100": must be a quantity of at most 64 digits`,
		`overhead: {cpu: " 1E-0999999999 "}`:                                  quantity + `" 1E-0999999999 ": must be a quantity of at most`,
		`overhead: {cpu: "` + strings.Repeat("7", 1<<20) + `Ki"}`:             `777...": must be a quantity of at most`,
		`priority: 4294967297`:                                                `spec.priority: Invalid value: 4294967297: must be a whole number of at most 32 bits`,
		`tolerations: {key: a}`:                                               `spec.tolerations: Invalid value: {"key":"a"}: must be a list`,
		`containers: [{}, {livenessProbe: {tcpSocket: {port: 22222222222}}}]`: `spec.containers[1].livenessProbe.tcpSocket.port: Invalid value: 22222222222`,
	} {
		document, err := yaml.YAMLToJSON([]byte(`{spec: {` + fields + `, schedulerName: kept}, status: {startTime: 2030-01-01t00:00:00z, phase: Running}}`))
		if err != nil {
			t.Fatal(err)
		}
		var pod corev1.Pod
		faults, err := blame.Decode(document, &pod)
		if err != nil || pod.Spec.SchedulerName != "kept" || pod.Status.Phase != corev1.PodRunning || faults.In("status.startTime") == nil {
			t.Errorf("%.80s: got %v and %v, want the rest read and a fault in the status", fields, err, faults)
		}
		if fault := faults.BeyondStatus(); (fault == nil) != (want == "") || (fault != nil && !strings.Contains(fault.Error(), want)) {
			t.Errorf("%.80s: the fault is %.300v, want %q", fields, fault, want)
		}
	}
}
