package resourcequota_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/shared/reason"
	"github.com/muster-scheduler/muster/shared/resourcequota"
)

func TestCost(t *testing.T) {
	const (
		sized = "containers: [{resources: {requests: {cpu: 250m}, limits: {cpu: 1, memory: 1Gi, nvidia.com/gpu: 2, hugepages-2Mi: 4Mi}}}]"
		pods  = "hard: {pods: 9}, "
		class = pods + "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, "
	)
	for _, c := range []struct{ quota, pod, want string }{
		{"hard: {cpu: 9, limits.cpu: 9, requests.memory: 9Gi, count/pods: 9, secrets: 1}", sized, "1 count/pods, 250m cpu, 1 limits.cpu, 1Gi requests.memory"},
		{"hard: {requests.nvidia.com/gpu: 9, limits.nvidia.com/gpu: 9, hugepages-2Mi: 1Gi, requests.storage: 1}", sized, "4Mi hugepages-2Mi, 2 requests.nvidia.com/gpu"},
		{pods + "scopes: [BestEffort]", sized, "nothing"},
		{pods + "scopes: [BestEffort, NotTerminating]", "", "1 pods"},
		{pods + "scopes: [NotBestEffort, Terminating]", sized, "nothing"},
		{pods + "scopes: [NotBestEffort, Terminating]", sized + ", activeDeadlineSeconds: 5", "1 pods"},
		{pods + "scopes: [CrossNamespacePodAffinity]", "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{namespaces: [a]}]}}", "1 pods"},
		{class + "operator: In, values: [high]}]}", "priorityClassName: low", "nothing"},
		{class + "operator: NotIn, values: [high]}]}", "", "1 pods"},
		{class + "operator: Exists}]}", "priorityClassName: low", "1 pods"},
		{class + "operator: DoesNotExist}]}", "priorityClassName: low", "nothing"},
	} {
		var quota corev1.ResourceQuota
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte("{"+c.quota+"}"), &quota.Spec); err != nil {
			t.Fatal(err)
		}
		if err := yaml.UnmarshalStrict([]byte("{"+c.pod+"}"), &pod.Spec); err != nil {
			t.Fatal(err)
		}
		got := "nothing"
		if fact, described := resourcequota.Project(&quota), resourcequota.Describe(&pod); described.Matches(fact) {
			got = reason.Amounts(described.Cost(fact))
		}
		if got != c.want {
			t.Errorf("under {%s}, a pod with {%s} costs %s, want %s", c.quota, c.pod, got, c.want)
		}
	}
}

func TestRefusal(t *testing.T) {
	quota, asked := resourcequota.Refusal(`pods "a" is forbidden: exceeded quota: team, requested: limits.cpu=500m,requests.memory=1Gi, ` +
		`used: limits.cpu=4,requests.memory=2Gi, limited: limits.cpu=4,requests.memory=2Gi`)
	if got := reason.Amounts(asked); quota != "team" || got != "500m limits.cpu, 1Gi requests.memory" {
		t.Errorf("quota %q was asked for %s", quota, got)
	}
	if quota, asked := resourcequota.Refusal(`pods "a" is forbidden: failed quota: team: must specify limits.cpu`); quota != "" || len(asked) > 0 {
		t.Errorf("another refusal was read as %q, %v", quota, asked)
	}
}
