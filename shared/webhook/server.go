// Package webhook serves admission webhooks, and registers them with the API server.
//
// Every replica of a service answers, and needs only Kubernetes to do so. The replicas share their
// certificate authorities through a Secret. The leader registers the webhooks and rotates the authorities.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/muster-scheduler/muster/shared/kube"
)

// timeout is how long the API server waits for an answer.
const timeout = 5 * time.Second

// Server answers the reviews of one process's services.
type Server struct {
	// Abstain, if set, says when every request is to pass unchanged.
	Abstain func() bool

	options  Options
	kube     kubernetes.Interface
	listener net.Listener
	endpoint endpoint
	routes   *http.ServeMux

	certificate atomic.Pointer[tls.Certificate]
	mu          sync.Mutex
	keyring     keyring // as last read
}

// Listen takes the server's port. It writes nothing to the cluster.
func Listen(ctx context.Context, clients *kube.Clients, options Options) (*Server, error) {
	if options.Rotation < time.Second {
		return nil, fmt.Errorf("--webhook-rotation is %v, and must be at least 1s", options.Rotation)
	}
	listener, reachedAt, err := options.listen(ctx, clients.Host)
	if err != nil {
		return nil, err
	}
	ctrllog.SetLogger(klog.Background())
	s := &Server{options: options, kube: clients, listener: listener, endpoint: reachedAt, routes: http.NewServeMux()}
	s.routes.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {}) // the handshake is the proof
	return s, nil
}

// Add serves a configuration's hooks, and must come before Serve. The service's leader calls
// register at the start of its term, with a context that lasts for that term.
func (s *Server) Add(configuration Configuration) (register func(context.Context) error) {
	for _, hooks := range configuration.byKind() {
		for _, hook := range hooks {
			s.routes.Handle("POST "+hook.path(), &admission.Webhook{Handler: admission.HandlerFunc(
				func(ctx context.Context, request admission.Request) admission.Response {
					if s.Abstain != nil && s.Abstain() {
						return admission.Patched("", hook.Pass...)
					}
					return hook.Review(ctx, request)
				})})
		}
	}
	probe := probeHook(configuration.Name) // which answers even while the others abstain
	s.routes.Handle("POST "+probe.path(), &admission.Webhook{Handler: probe.Review})
	configuration.Mutating = append(slices.Clip(configuration.Mutating), probe)
	return func(term context.Context) error { return s.lead(term, configuration) }
}

// Serve answers until the context ends, and then finishes the reviews that are under way.
func (s *Server) Serve(ctx context.Context) error {
	defer s.listener.Close()
	load := func(ctx context.Context) (loaded bool, _ error) {
		_, err := s.refresh(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("Cannot read the webhook's certificate", "error", err)
		}
		return err == nil, nil
	}
	if wait.Interrupted(wait.PollUntilContextCancel(ctx, time.Second, true, load)) {
		return nil
	}
	server := &http.Server{Handler: s.routes, ReadHeaderTimeout: 2 * timeout, ReadTimeout: 2 * timeout, IdleTimeout: 2 * time.Minute, TLSConfig: &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.Load(), nil },
	}}
	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(s.listener, "", "") }()
	for polls := time.Tick(s.options.poll()); ; {
		select {
		case <-polls:
			_, _ = load(ctx)
		case err := <-failed:
			return fmt.Errorf("serving the webhook: %w", err)
		case <-ctx.Done():
			grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			if errors.Is(server.Shutdown(grace), context.DeadlineExceeded) {
				return server.Close()
			}
			return nil
		}
	}
}
