package history

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// greetOverSPDY forwards as Kubernetes 1.30 does, to a port that says hello.
func greetOverSPDY(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return // it has refused the request
	}
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			defer stream.Close()
			if <-replied; stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
				_, _ = io.WriteString(stream, "hello")
			}
		}()
		return nil
	})
	if conn != nil {
		<-conn.CloseChan()
	}
}

func TestForwardsWithoutWebSockets(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(greetOverSPDY))
	defer server.Close()
	config, log := &rest.Config{Host: server.URL}, &Log{}
	defer log.Close()
	port, err := log.forward(t.Context(), config, kubernetes.NewForConfigOrDie(config), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "nats"}}, 4222)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if said, err := io.ReadAll(conn); string(said) != "hello" {
		t.Errorf("the port said %q, and ended with %v", said, err)
	}
}
