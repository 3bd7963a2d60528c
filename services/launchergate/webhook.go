package launchergate

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apply "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	"k8s.io/client-go/util/cert"

	"github.com/muster-scheduler/muster/shared/kube"
)

// fieldManager names the webhook's configuration, and marks the gate's own writes so that they pass it.
const fieldManager = "muster-launcher-gate"

// Webhook keeps gated launchers suspended. It needs only Kubernetes, so it answers while NATS is down.
type Webhook struct {
	kube     *kube.Clients
	listener net.Listener
	url      *url.URL
	// certificate is made on first use, and never leaves the process.
	certificate func() (serving, error)
}

type serving struct {
	pair  tls.Certificate
	chain []byte
}

// NewWebhook starts to listen. By default it takes a free port on the address
// from which this machine reaches the API server, and is called there.
func NewWebhook(ctx context.Context, clients *kube.Clients, listen, publicURL string) (*Webhook, error) {
	host, err := addressTowards(ctx, clients.Host)
	if err != nil {
		return nil, fmt.Errorf("finding an address for the webhook: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(listen, net.JoinHostPort(host, "0")))
	if err != nil {
		return nil, fmt.Errorf("listening for the webhook: %w", err)
	}
	bound := *listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = net.ParseIP(host)
	}
	address, err := url.Parse(cmp.Or(publicURL, "https://"+bound.String()))
	if err != nil || address.Scheme != "https" || address.Hostname() == "" {
		_ = listener.Close()
		return nil, fmt.Errorf("the webhook's URL %q is not of the form https://host:port", publicURL)
	}
	certificate := sync.OnceValues(func() (serving, error) {
		chain, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: address.Hostname(), MaxAge: 10 * 365 * 24 * time.Hour})
		if err != nil {
			return serving{}, err
		}
		pair, err := tls.X509KeyPair(chain, key)
		return serving{pair, chain}, err
	})
	return &Webhook{kube: clients, listener: listener, url: address, certificate: certificate}, nil
}

// addressTowards asks the routing table; a UDP socket sends nothing when it connects.
func addressTowards(ctx context.Context, server string) (string, error) {
	address, err := url.Parse(server)
	if err != nil {
		return "", err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "udp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443")))
	if err != nil {
		return "", err
	}
	return conn.LocalAddr().(*net.UDPAddr).IP.String(), conn.Close()
}

// Serve answers reviews until the context ends.
func (w *Webhook) Serve(ctx context.Context) error {
	certificate, err := w.certificate()
	if err != nil {
		return err
	}
	server := &http.Server{Handler: w, ReadTimeout: 10 * time.Second, TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate.pair}}}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ServeTLS(w.listener, "", ""); ctx.Err() == nil {
		return fmt.Errorf("serving the webhook: %w", err)
	}
	return nil
}

// register points the API server at this process. The configuration stays when the process ends: the gate fails closed.
func (w *Webhook) register(ctx context.Context) error {
	certificate, err := w.certificate()
	if err != nil {
		return err
	}
	when := func(name, expression string) *apply.MatchConditionApplyConfiguration {
		return apply.MatchCondition().WithName(name).WithExpression(expression)
	}
	configuration := apply.MutatingWebhookConfiguration(fieldManager).WithLabels(map[string]string{"app.kubernetes.io/managed-by": "muster"}).WithWebhooks(apply.MutatingWebhook().
		WithName("launcher-gate.muster.sh").
		WithClientConfig(apply.WebhookClientConfig().WithURL(w.url.String()).WithCABundle(certificate.chain...)).
		WithRules(apply.RuleWithOperations().WithOperations(registration.Update).WithAPIGroups("batch").WithAPIVersions("v1").WithResources("jobs")).
		WithMatchConditions(
			when("starts", `oldObject.spec.?suspend.orValue(false) && !object.spec.?suspend.orValue(false)`),
			when("is-launcher", fmt.Sprintf(`object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == %q && o.apiVersion == %q)`, mpi.Kind, mpi.SchemeGroupVersion)),
			when("not-the-gate", fmt.Sprintf(`request.?options.?fieldManager.orValue("") != %q`, fieldManager))).
		WithFailurePolicy(registration.Fail).
		WithSideEffects(registration.SideEffectClassNone).
		WithAdmissionReviewVersions("v1").
		WithTimeoutSeconds(5))
	_, err = w.kube.AdmissionregistrationV1().MutatingWebhookConfigurations().Apply(ctx, configuration, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	if err != nil {
		return fmt.Errorf("registering the webhook: %w", err)
	}
	slog.Info("Registered the launcher gate's webhook; the API server must be able to reach it", "url", w.url)
	return nil
}
