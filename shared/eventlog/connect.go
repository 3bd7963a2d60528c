package eventlog

import (
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/muster-scheduler/muster/shared/credentials"
)

// Connect dials NATS, and from then on reconnects without limit. The address is one or more URLs with commas
// between them. It may end in a query that names credentials, which are read anew for each connection:
//
//	certificates=DIR  tls.crt, tls.key and ca.crt, for mutual TLS
//	ca=FILE           the authorities of the server's certificate
//	creds=FILE        a NATS user's JWT and seed
func Connect(address string, options ...nats.Option) (*nats.Conn, error) {
	servers, query, _ := strings.Cut(address, "?")
	proofs, err := credentialsIn(query)
	if err != nil {
		return nil, fmt.Errorf("the query of NATS' URL: %w", err)
	}
	outage := causes{}
	conn, err := nats.Connect(servers, append(append(proofs, options...),
		nats.Name("muster"), nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond), nats.IgnoreAuthErrorAbort(),
		// A server whose node died closes no connection.
		nats.PingInterval(2*time.Second),
		// A denied request looks like a timeout, and a refused certificate like an outage; only these handlers learn the cause.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Warn("NATS reports an error", "error", err) }),
		nats.ReconnectErrHandler(outage.warn), nats.ReconnectHandler(outage.end),
	)...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	return conn, nil
}

// oldestServer is the first NATS that can fence a write by a wildcard of subjects. An older one would compare something else.
var oldestServer = version.MajorMinor(2, 11)

// checkServer returns an error if the server is too old for the log. It knows the version only while it is connected.
func checkServer(conn *nats.Conn) error {
	if server, err := version.ParseGeneric(conn.ConnectedServerVersion()); err == nil && server.LessThan(oldestServer) {
		return fmt.Errorf("the NATS server at %s is version %s, and Muster needs %s or later", conn.ConnectedUrlRedacted(), server, oldestServer)
	}
	return nil
}

func credentialsIn(query string) ([]nats.Option, error) {
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return nil, err
	}
	var options []nats.Option
	for name := range parameters {
		switch path := parameters.Get(name); name {
		case "certificates":
			options = append(options, credentials.FromDir(path).Option())
		case "ca":
			options = append(options, nats.RootCAs(path))
		case "creds":
			options = append(options, nats.UserCredentials(path))
		default:
			return nil, fmt.Errorf("%q is none of certificates, ca and creds", name)
		}
	}
	return options, nil
}

// causes are those of the present outage. Each is told once, however many servers are tried in turn.
type causes map[string]bool

func (c causes) warn(_ *nats.Conn, err error) {
	if !c[err.Error()] {
		c[err.Error()] = true
		slog.Warn("Could not reach NATS", "error", err)
	}
}

func (c causes) end(*nats.Conn) { clear(c) }
