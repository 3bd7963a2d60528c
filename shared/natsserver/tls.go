package natsserver

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"github.com/muster-scheduler/muster/shared/credentials"
)

// clientTLS reads the certificates anew for each client.
func clientTLS(source credentials.Source) *tls.Config {
	return &tls.Config{
		ClientAuth: tls.RequireAndVerifyClientCert,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
			pair, err := source.Pair()
			if err != nil {
				return nil, err
			}
			pool, err := source.Pool()
			return &tls.Config{
				Certificates: []tls.Certificate{pair}, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13,
			}, err
		},
	}
}

// peerTLS serves both ends of a link between servers. Each end wants a certificate that was issued to a
// server, since a peer may do anything. Go's own check of the called end knows only fixed authorities.
func peerTLS(source credentials.Source) *tls.Config {
	own := func() (*tls.Certificate, error) {
		pair, err := source.Pair()
		return &pair, err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true,
		GetCertificate:       func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return own() },
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own() },
		VerifyConnection: func(state tls.ConnectionState) error {
			pool, err := source.Pool()
			if err != nil {
				return err
			}
			peer := state.PeerCertificates[0]
			if _, err := peer.Verify(x509.VerifyOptions{Roots: pool, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}); err != nil {
				return fmt.Errorf("%s is no server of this cluster: %w", peer.Subject, err)
			}
			return nil
		},
	}
}
