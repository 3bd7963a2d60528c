package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	apply "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
)

// Options say where a server listens, and how the API server finds it. With neither a URL nor a Service, it takes
// a free port on the address from which this machine reaches the API server, and is called there.
type Options struct {
	Listen, URL, Service string
	// Owner names a ClusterRole, with which Kubernetes deletes whatever the server made.
	Owner    string
	Rotation time.Duration
	// Namespace holds the Service and the Secret.
	Namespace, Secret string
}

// AddFlags declares all but Namespace and Secret.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Listen, "webhook-listen", "", "`address` of the webhooks (default a free port, on the address that faces the API server)")
	flags.StringVar(&o.URL, "webhook-url", "", "https `URL` at which the API server reaches the webhooks (default their address)")
	flags.StringVar(&o.Service, "webhook-service", "", "`NAME[:PORT]` of a Service in --namespace through which the API server reaches the webhooks of every replica")
	flags.StringVar(&o.Owner, "webhook-owner", "", "`ClusterRole` whose deletion also deletes the webhooks' configurations and Secret")
	flags.DurationVar(&o.Rotation, "webhook-rotation", 30*24*time.Hour, "how long a certificate of the webhooks is in use")
}

// poll is how often the Secret is read. A replica may lag by a whole rotation without harm.
func (o *Options) poll() time.Duration { return min(o.Rotation/8, 10*time.Second) }

// endpoint is where the API server calls.
type endpoint struct {
	// host is the name that the API server expects in the certificate.
	host   string
	client func(path string) *apply.WebhookClientConfigApplyConfiguration
}

func (o *Options) listen(ctx context.Context, apiServer string) (net.Listener, endpoint, error) {
	host, err := addressTowards(ctx, apiServer)
	if err != nil {
		return nil, endpoint{}, fmt.Errorf("finding an address for the webhook: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(o.Listen, net.JoinHostPort(host, "0")))
	if err != nil {
		return nil, endpoint{}, fmt.Errorf("listening for the webhook: %w", err)
	}
	bound := *listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = net.ParseIP(host)
	}
	var reachedAt endpoint
	if o.Service != "" {
		reachedAt, err = o.serviceEndpoint()
	} else {
		reachedAt, err = urlEndpoint(cmp.Or(o.URL, "https://"+bound.String()))
	}
	if err != nil {
		return nil, endpoint{}, errors.Join(err, listener.Close())
	}
	return listener, reachedAt, nil
}

func (o *Options) serviceEndpoint() (endpoint, error) {
	if o.URL != "" || o.Listen == "" {
		return endpoint{}, errors.New("--webhook-service needs --webhook-listen, for the Service's target port, and excludes --webhook-url")
	}
	name, portText, _ := strings.Cut(o.Service, ":")
	port, err := strconv.ParseUint(cmp.Or(portText, "443"), 10, 16)
	if err != nil || port == 0 || len(validation.IsDNS1123Label(name)) > 0 {
		return endpoint{}, fmt.Errorf("the webhook's Service %q is not of the form NAME or NAME:PORT", o.Service)
	}
	return endpoint{name + "." + o.Namespace + ".svc", func(path string) *apply.WebhookClientConfigApplyConfiguration {
		return apply.WebhookClientConfig().WithService(apply.ServiceReference().WithNamespace(o.Namespace).WithName(name).WithPort(int32(port)).WithPath(path))
	}}, nil
}

func urlEndpoint(text string) (endpoint, error) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || strings.TrimSuffix(text, "/") != "https://"+address.Host {
		return endpoint{}, fmt.Errorf("the webhook's URL %q is not of the form https://host:port", text)
	}
	return endpoint{address.Hostname(), func(path string) *apply.WebhookClientConfigApplyConfiguration {
		return apply.WebhookClientConfig().WithURL(address.JoinPath(path).String())
	}}, nil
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
