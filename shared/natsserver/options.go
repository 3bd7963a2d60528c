package natsserver

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster-scheduler/muster/shared/credentials"
)

// handshakeSeconds is above NATS' default, which a busy node can miss.
const handshakeSeconds = 10

// Options configure a server.
type Options struct {
	DataDir string
	// Listen is a host and a port; port 0 picks a free one.
	Listen string
	// Token, if set, is required of every client.
	Token string
	// Certificates, if set, is the directory of the server's. Clients and peers must then show theirs, and [Accounts] applies.
	Certificates string
	// SyncAlways puts each message on disk before it is acknowledged.
	SyncAlways bool
	// MaxBytes bounds the log. By default it may take three quarters of the free disk.
	MaxBytes int64

	// Peers, if any, are where all servers of a cluster listen for each other, this one too, which does so on ClusterListen.
	Peers         []string
	ClusterListen string
	// Name tells the server from its peers, and must stay the same when it restarts.
	Name string
}

func (o Options) forNATS() (*server.Options, error) {
	options := &server.Options{}
	if o.Certificates != "" {
		if err := secure(options, credentials.FromDir(o.Certificates)); err != nil {
			return nil, err
		}
	}
	var err error
	if options.Host, options.Port, err = splitAddress(o.Listen); err != nil {
		return nil, err
	}
	options.ServerName, options.Authorization, options.NoSigs, options.MaxPayload = o.Name, o.Token, true, 8<<20
	options.JetStream, options.StoreDir, options.SyncAlways, options.JetStreamMaxStore = true, o.DataDir, o.SyncAlways, o.MaxBytes
	if len(o.Peers) > 0 {
		err = o.join(options)
	}
	return options, err
}

func secure(options *server.Options, source credentials.Source) error {
	if _, err := source.Pair(); err != nil {
		return err
	}
	accounts, err := Accounts()
	if err != nil {
		return err
	}
	options.TLSConfig, options.TLSVerify, options.TLSMap = clientTLS(source), true, true
	options.TLSTimeout, options.AuthTimeout = handshakeSeconds, 2*handshakeSeconds
	return options.ProcessConfigString(accounts)
}

func (o Options) join(options *server.Options) (err error) {
	if o.Name == "" {
		return errors.New("a server of a cluster needs a name")
	}
	options.Cluster = server.ClusterOpts{
		Name: "muster",
		// Clients keep to the address that they were given: the certificate names no other.
		NoAdvertise: true,
		// A peer whose node died closes no connection.
		PingInterval: 5 * time.Second,
	}
	if options.Cluster.Host, options.Cluster.Port, err = splitAddress(o.ClusterListen); err != nil {
		return err
	}
	if o.Certificates != "" {
		options.Cluster.TLSConfig = peerTLS(credentials.FromDir(o.Certificates))
		options.Cluster.TLSTimeout, options.Cluster.AuthTimeout = handshakeSeconds, 2*handshakeSeconds
	}
	for _, peer := range o.Peers {
		if _, _, err := splitAddress(peer); err != nil {
			return err
		}
		options.Routes = append(options.Routes, &url.URL{Scheme: "nats", Host: peer})
	}
	return nil
}

func splitAddress(address string) (host string, port int, err error) {
	host, portText, err := net.SplitHostPort(address)
	if err == nil {
		port, err = strconv.Atoi(portText)
	}
	if err != nil {
		return "", 0, fmt.Errorf("%q is not of the form HOST:PORT: %w", address, err)
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	return host, port, nil
}
