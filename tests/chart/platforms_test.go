package chart_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// podsIn returns the pod templates, by the name of their one container.
func podsIn(t *testing.T, objects []*unstructured.Unstructured) map[string]corev1.PodSpec {
	t.Helper()
	pods := map[string]corev1.PodSpec{}
	for _, object := range objects {
		if pod := field[corev1.PodSpec](t, object, "spec", "template", "spec"); pod != nil {
			pods[pod.Containers[0].Name] = *pod
		}
	}
	return pods
}

func named[T any](t *testing.T, objects []*unstructured.Unstructured, kind, name string) *T {
	t.Helper()
	at := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GetKind() == kind && object.GetName() == name
	})
	if at < 0 {
		t.Fatalf("the chart has no %s %s", kind, name)
	}
	return field[T](t, objects[at])
}

func TestKubernetesVersions(t *testing.T) {
	t.Parallel()
	for version, supported := range map[string]bool{"1.29.9": false, "1.30.0": true, "1.30.14-eks-1a2b3c": true, "1.33.5-gke.100": true, "1.37.2": true} {
		if printed, err := helm(t, "template", chart, "--kube-version", version).CombinedOutput(); (err == nil) != supported {
			t.Errorf("for Kubernetes %s, Helm ended with %v:\n%.300s", version, err, printed)
		}
	}
}

func TestUserIDsAreLeftToOpenShift(t *testing.T) {
	t.Parallel()
	const openShift, other = "--api-versions=security.openshift.io/v1", "--api-versions=example.com/v1"
	for _, c := range []struct {
		values, cluster string
		fixed           bool
	}{
		{"", other, true}, {"", openShift, false}, {"shadow=true", openShift, false},
		{"assignedUserIDs=true", other, false}, {"assignedUserIDs=false", openShift, true},
	} {
		for name, pod := range podsIn(t, render(t, c.values, c.cluster)) {
			s := pod.SecurityContext
			if (s.RunAsUser != nil) != c.fixed || (s.RunAsGroup != nil) != c.fixed || (s.FSGroup != nil) != c.fixed || !*s.RunAsNonRoot {
				t.Errorf("%+v: %s has %v", c, name, s)
			}
		}
	}
}

func TestWebhookPortIsOpen(t *testing.T) {
	t.Parallel()
	objects := render(t, "webhooks.port=10250")
	for _, name := range []string{"launcher-gate", "job-controller"} {
		if ports := listeningPorts(t, podsIn(t, objects)[name]); ports["webhook"] != 10250 {
			t.Errorf("%s has the ports %v", name, ports)
		}
	}
	if ports := named[networkingv1.NetworkPolicy](t, objects, "NetworkPolicy", "muster-webhooks").Spec.Ingress[0].Ports; ports[0].Port.IntVal != 10250 {
		t.Errorf("the NetworkPolicy admits %v", ports)
	}
}

func TestHostNetwork(t *testing.T) {
	t.Parallel()
	objects := render(t, variants["host"])
	taken := map[int32]string{}
	for name, pod := range podsIn(t, objects) {
		if hasWebhook := name == "launcher-gate" || name == "job-controller"; pod.HostNetwork != hasWebhook {
			t.Errorf("%s has hostNetwork: %v", name, pod.HostNetwork)
		}
		if !pod.HostNetwork {
			continue
		}
		for _, port := range listeningPorts(t, pod) {
			if taken[port] != "" {
				t.Errorf("%s and %s both take the port %d", taken[port], name, port)
			}
			taken[port] = name
		}
		if pod.DNSPolicy != corev1.DNSClusterFirstWithHostNet {
			t.Errorf("%s cannot find NATS by its name", name)
		}
		if update := named[appsv1.Deployment](t, objects, "Deployment", "muster-"+name).Spec.Strategy.RollingUpdate; update.MaxSurge.IntValue() > 0 {
			t.Errorf("an upgrade of %s needs a further node", name)
		}
	}
	if clients := named[networkingv1.NetworkPolicy](t, objects, "NetworkPolicy", "muster-nats").Spec.Ingress[0]; len(clients.From) > 0 {
		t.Errorf("NATS admits only %v, which no node is", clients.From)
	}
}

// listeningPorts checks that a service declares the ports of its flags, since the scheduler and Services go by those.
func listeningPorts(t *testing.T, pod corev1.PodSpec) map[string]int32 {
	t.Helper()
	container, ports := pod.Containers[0], map[string]int32{}
	for _, port := range container.Ports {
		ports[port.Name] = port.ContainerPort
	}
	for name, flag := range map[string]string{"webhook": "webhook-listen", "metrics": "health-listen"} {
		if !slices.Contains(container.Args, fmt.Sprintf("--%s=:%d", flag, ports[name])) {
			t.Errorf("%s declares the ports %v, and runs with %v", container.Name, ports, container.Args)
		}
	}
	return ports
}

func TestPriorityClasses(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"":                            "nats=muster-critical allocator=muster-critical install-crds= cleanup=",
		"nats.priorityClassName=disk": "nats=disk allocator=muster-critical",
		"priorityClassName=mine":      "nats=mine allocator=mine install-crds=mine",
		"shadow=true":                 "shadow=",
	} {
		pods := podsIn(t, render(t, values))
		for pair := range strings.FieldsSeq(want) {
			name, class, _ := strings.Cut(pair, "=")
			if pod, found := pods[name]; !found || pod.PriorityClassName != class {
				t.Errorf("with %q, %s has the class %q, want %q", values, name, pod.PriorityClassName, class)
			}
		}
	}
}

func TestNATSRequestsItsDisk(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"":                             "10Gi",
		"nats.storage.size=4Gi":        "4Gi",
		"nats.resources=null":          "10Gi",
		"nats.storage.persistent=true": "0",
		"nats.resources.requests.ephemeral-storage=2Gi": "2Gi",
		"nats.resources.limits.ephemeral-storage=3Gi":   "0",
	} {
		if got := podsIn(t, render(t, values))["nats"].Containers[0].Resources.Requests; got.StorageEphemeral().String() != want {
			t.Errorf("with %q, NATS requests %s of disk, want %s", values, got.StorageEphemeral(), want)
		}
	}
}
