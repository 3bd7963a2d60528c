package history

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/muster-scheduler/muster/shared/credentials"
	"github.com/muster-scheduler/muster/shared/kube"
)

// How the chart marks the Service of its NATS.
const (
	logSelector      = "muster.sh/log=true"
	secretAnnotation = "muster.sh/reader-secret"
	clientPort       = "client"
)

// openCluster reaches the log as kubectl port-forward would, with a credential that can only read.
func (l *Log) openCluster(ctx context.Context, config *rest.Config, namespace string) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	service, err := findService(ctx, client, namespace)
	if err != nil {
		return fmt.Errorf("found no log in the cluster at %s: %w", config.Host, err)
	}
	secret, err := client.CoreV1().Secrets(service.Namespace).Get(ctx, service.Annotations[secretAnnotation], metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the credential of the log, which the Role muster-log-reader in %s allows: %w", service.Namespace, err)
	}
	pod, port, err := findServer(ctx, client, service)
	if err != nil {
		return err
	}
	local, err := l.forward(ctx, config, client, pod, port)
	if err != nil {
		return fmt.Errorf("forwarding a port to pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return l.connect(ctx, fmt.Sprint("tls://127.0.0.1:", local), credentials.FromSecret(secret).Option())
}

func findService(ctx context.Context, client kubernetes.Interface, namespace string) (*corev1.Service, error) {
	services, err := client.CoreV1().Services(namespace).List(ctx, metav1.ListOptions{LabelSelector: logSelector})
	switch {
	case apierrors.IsForbidden(err) && namespace == "":
		return nil, fmt.Errorf("name Muster's namespace with --log-namespace: %w", err)
	case err != nil:
		return nil, err
	case len(services.Items) == 0:
		return nil, fmt.Errorf("no Service has the label %s; give --log FILE or --data-dir, or set MUSTER_NATS_URL", logSelector)
	case len(services.Items) > 1:
		return nil, fmt.Errorf("both %s and %s have a Service with the label %s; choose with --log-namespace",
			services.Items[0].Namespace, services.Items[1].Namespace, logSelector)
	}
	return &services.Items[0], nil
}

// findServer returns a Ready pod of the Service, and the port on which it takes clients.
func findServer(ctx context.Context, client kubernetes.Interface, service *corev1.Service) (*corev1.Pod, int32, error) {
	at := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Name == clientPort })
	if at < 0 {
		return nil, 0, fmt.Errorf("the Service %s/%s has no port named %s", service.Namespace, service.Name, clientPort)
	}
	pods, err := client.CoreV1().Pods(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(service.Spec.Selector).String()})
	if err != nil {
		return nil, 0, fmt.Errorf("finding the log's servers: %w", err)
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; kube.IsReady(pod) {
			return pod, service.Spec.Ports[at].Port, nil
		}
	}
	return nil, 0, fmt.Errorf("no pod of the Service %s/%s is Ready", service.Namespace, service.Name)
}

// forward returns a loopback port that leads to a pod's until Close.
func (l *Log) forward(ctx context.Context, config *rest.Config, client kubernetes.Interface, pod *corev1.Pod, port int32) (uint16, error) {
	dialer, err := newDialer(config, client.CoreV1().RESTClient().Post().Resource("pods").Namespace(pod.Namespace).Name(pod.Name).SubResource("portforward").URL())
	if err != nil {
		return 0, err
	}
	stop, ready, ended := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddressesForStreaming(dialer, []string{"127.0.0.1"}, []string{fmt.Sprint(":", port)}, stop, ready, io.Discard, io.Discard)
	if err != nil {
		return 0, err
	}
	l.closers = append(l.closers, func() { close(stop) })
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case err := <-ended:
		return 0, err
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return 0, err
	}
	return ports[0].Local, nil
}

// newDialer needs both protocols: many proxies pass only WebSockets, and Kubernetes 1.30 forwards ports only over plain SPDY.
func newDialer(config *rest.Config, address *url.URL) (httpstream.Dialer, error) {
	tunnelled, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	return portforward.NewFallbackDialerForStreaming(tunnelled, plain, httpstream.IsUpgradeFailure), nil
}
