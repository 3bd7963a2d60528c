// Package front stands where a load balancer would, between an API server and its clients, and makes the
// server slow, stalled, overloaded or forgetful. It passes on each client's own bearer token.
package front

import (
	"context"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

// Front is a running proxy.
type Front struct {
	server *httptest.Server
	proxy  *httputil.ReverseProxy
	stall  stall

	mu         sync.Mutex
	conditions Conditions
	dice       *rand.Rand
	watches    context.Context // ends when they are to be cut
	cutWatches context.CancelFunc
	lastList   List
	// uninstalled has the paths of the kinds that the API server does not serve.
	uninstalled sets.Set[string]
}

// Start serves on a free port of the host until [Front.Stop], with no delay until [Front.Set].
// Whoever has the bearer token of apiServer can also control the front through a [Remote].
func Start(ctx context.Context, apiServer *rest.Config, host string) (*Front, error) {
	upstream, err := url.Parse(apiServer.Host)
	if err != nil {
		return nil, err
	}
	f := &Front{proxy: httputil.NewSingleHostReverseProxy(upstream), dice: newDice(0), uninstalled: sets.New[string]()}
	if f.proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(apiServer)); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0) // broken connections are the point
	f.proxy.ErrorLog, f.proxy.ModifyResponse = quiet, f.delayAnswer
	f.watches, f.cutWatches = context.WithCancel(context.Background())
	routes := f.controls(apiServer.BearerToken)
	routes.HandleFunc("/", f.forward)
	f.server = &httptest.Server{Listener: listener, EnableHTTP2: true, Config: &http.Server{Handler: routes, ErrorLog: quiet}}
	f.server.StartTLS()
	return f, nil
}

func newDice(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Cluster is how a kubeconfig names the front.
func (f *Front) Cluster() (api.Cluster, error) {
	certificate := f.server.Certificate()
	authority, err := cert.EncodeCertificates(certificate)
	return api.Cluster{Server: f.server.URL, CertificateAuthorityData: authority, TLSServerName: certificate.DNSNames[0]}, err
}

// WriteKubeconfig lets the owner of a token reach the API server through the front.
func (f *Front) WriteKubeconfig(token, path string) error {
	cluster, err := f.Cluster()
	if err != nil {
		return err
	}
	return clientcmd.WriteToFile(Kubeconfig(cluster, token), path)
}

// Kubeconfig is that of a token's owner.
func Kubeconfig(cluster api.Cluster, token string) api.Config {
	const name = "muster-sandbox"
	return api.Config{
		Clusters:       map[string]*api.Cluster{name: &cluster},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
}

// Set replaces the conditions. A request that is already waiting keeps its delay.
func (f *Front) Set(conditions Conditions) error {
	if err := conditions.Validate(); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.conditions, f.dice = conditions, newDice(conditions.Seed)
	if conditions.ExpireWatches {
		f.cutWatches()
		f.watches, f.cutWatches = context.WithCancel(context.Background())
	}
	return nil
}

// Stall holds every request, answer and watch event from now until the time is up, and returns at once.
// It replaces an earlier stall, so a length of zero ends one. Connections stay open.
func (f *Front) Stall(length time.Duration) { f.stall.set(length) }

// Stop cuts every connection.
func (f *Front) Stop() {
	f.server.CloseClientConnections()
	f.server.Close()
}

func (f *Front) forward(w http.ResponseWriter, request *http.Request) {
	f.noteList(request)
	f.mu.Lock()
	fate, expire, watches := f.conditions.draw(f.dice), f.conditions.ExpireWatches, f.watches
	f.mu.Unlock()
	if f.holdUntil(request.Context(), time.Now().Add(fate.delay)) != nil {
		return // the client gave up, and the API server never hears of it
	}
	if fate.throttled {
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
		return
	}
	if isWatch(request) {
		ctx, cancel := context.WithCancel(request.Context())
		defer cancel()
		defer context.AfterFunc(watches, cancel)()
		request = request.Clone(ctx)
		if query := request.URL.Query(); expire && !query.Has("sendInitialEvents") {
			query.Set("resourceVersion", "1") // the API server itself then answers that this is too old
			request.URL.RawQuery = query.Encode()
		}
	}
	f.proxy.ServeHTTP(w, request)
}

func isWatch(request *http.Request) bool { return request.URL.Query().Has("watch") }

func (f *Front) delayAnswer(answer *http.Response) error {
	f.noteInstalled(answer)
	ctx, due := answer.Request.Context(), f.arrival()
	if isWatch(answer.Request) && answer.StatusCode == http.StatusOK {
		answer.Body = f.delayStream(ctx, answer.Body)
	}
	return f.holdUntil(ctx, due)
}

// arrival is when what the API server sends now reaches the client, stalls aside.
func (f *Front) arrival() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Now().Add(f.conditions.Latency / 2)
}

// holdUntil returns when the time has come and there is no stall.
func (f *Front) holdUntil(ctx context.Context, due time.Time) error {
	if wait := time.Until(due); wait > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
	return f.stall.wait(ctx)
}
