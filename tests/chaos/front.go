package chaos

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

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

// mood is how the front treats requests.
type mood int

const (
	faithful   mood = iota
	throttling      // half of them get a 429
	expiring        // open watches are cut, and none can be resumed
)

// front stands where a load balancer would, between Muster's containers and the sandbox's API server.
// It has no credentials of its own.
type front struct {
	*httptest.Server
	proxy *httputil.ReverseProxy

	mu   sync.Mutex
	mood mood
	// watches ends when they are to be cut.
	watches context.Context
	cut     context.CancelFunc
}

func newFront(ctx context.Context, apiServer *rest.Config, host string) (*front, error) {
	upstream, err := url.Parse(apiServer.Host)
	if err != nil {
		return nil, err
	}
	f := &front{proxy: httputil.NewSingleHostReverseProxy(upstream)}
	if f.proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(apiServer)); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0) // broken connections are the point
	f.proxy.ErrorLog = quiet
	f.watches, f.cut = context.WithCancel(context.Background())
	f.Server = &httptest.Server{Listener: listener, EnableHTTP2: true, Config: &http.Server{Handler: f, ErrorLog: quiet}}
	f.StartTLS()
	return f, nil
}

func (f *front) writeKubeconfig(token, path string) error {
	authority, err := cert.EncodeCertificates(f.Certificate())
	if err != nil {
		return err
	}
	const name = "chaos"
	return clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: f.URL, CertificateAuthorityData: authority, TLSServerName: f.Certificate().DNSNames[0]}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}

func (f *front) set(mood mood) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.mood = mood; mood == expiring {
		f.cut()
		f.watches, f.cut = context.WithCancel(context.Background())
	}
}

func (f *front) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	f.mu.Lock()
	mood, watches := f.mood, f.watches
	f.mu.Unlock()
	if mood == throttling && rand.IntN(2) == 0 {
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
		return
	}
	if query := request.URL.Query(); query.Has("watch") {
		ctx, cancel := context.WithCancel(request.Context())
		defer cancel()
		defer context.AfterFunc(watches, cancel)()
		request = request.Clone(ctx)
		if mood == expiring && !query.Has("sendInitialEvents") {
			query.Set("resourceVersion", "1") // the API server itself then answers that this is too old
			request.URL.RawQuery = query.Encode()
		}
	}
	f.proxy.ServeHTTP(w, request)
}

func (f *front) stop() {
	f.CloseClientConnections()
	f.Close()
}
