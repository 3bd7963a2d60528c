package chart_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	flowcontrol "k8s.io/api/flowcontrol/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

func (c cluster) queuesMusterApart(t *testing.T) {
	output(t, c.helm(t, "install", "muster", chart))
	defer func() { output(t, c.helm(t, "uninstall", "muster")) }()
	const (
		ours   = namespace + ":muster-"
		leases = "/apis/coordination.k8s.io/v1/namespaces/" + namespace + "/leases"
		pods   = "/api/v1/namespaces/team/pods"
	)
	for _, request := range []struct{ account, method, path, level string }{
		{ours + "watcher", http.MethodPost, leases, "leader-election"},
		{ours + "gang-admission", http.MethodPut, leases + "/muster-admission", "leader-election"},
		{ours + "allocator", http.MethodGet, leases + "/muster-allocator", "leader-election"},
		{ours + "launcher-gate", http.MethodPut, leases + "/muster-gate", "leader-election"},
		{ours + "job-controller", http.MethodPut, leases + "/muster-jobs", "leader-election"},
		{ours + "allocator", http.MethodPost, pods + "/worker/binding", "muster-scheduling"},
		{ours + "watcher", http.MethodGet, "/api/v1/nodes", "muster-scheduling"},
		{ours + "gang-admission", http.MethodGet, "/apis/scheduling.volcano.sh/v1beta1/queues/default", "workload-high"},
		{ours + "job-controller", http.MethodPost, pods, "workload-high"},
		{"team:muster-allocator", http.MethodPost, pods + "/worker/binding", "workload-low"},
	} {
		var got string
		err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) {
			got = c.levelOf(t, request.account, request.method, request.path)
			return got == request.level, nil
		})
		if err != nil {
			t.Errorf("%+v was served at the level %q", request, got)
		}
	}
}

// levelOf returns the priority level that the API server says it gave a request. It says so of one that it refuses too.
func (c cluster) levelOf(t *testing.T, account, method, path string) string {
	t.Helper()
	config := rest.CopyConfig(c.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + account
	client, err := rest.HTTPClientFor(config)
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), method, config.Host+path, strings.NewReader(""))
	must(t, err)
	response, err := client.Do(request)
	must(t, err)
	must(t, response.Body.Close())
	levels, err := c.kube.FlowcontrolV1().PriorityLevelConfigurations().List(t.Context(), metav1.ListOptions{})
	must(t, err)
	for _, level := range levels.Items {
		if string(level.UID) == response.Header.Get(flowcontrol.ResponseHeaderMatchedPriorityLevelConfigurationUID) {
			return level.Name
		}
	}
	return ""
}
