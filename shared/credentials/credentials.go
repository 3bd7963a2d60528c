// Package credentials makes, renews and reads the certificates by which NATS and its clients know each other.
// A certificate's common name is the name of its user.
package credentials

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/muster-scheduler/muster/events"
)

// The holders of a certificate that are no service.
const (
	// Server is every NATS server, to its clients and to its peers.
	Server = "server"
	// Reader may read the log, and write nothing.
	Reader = "reader"
)

// Writers gives, for the user of each service, the part of the log that it may write.
var Writers = map[string]events.Service{
	"watcher":        events.Watcher,
	"gang-admission": events.Admission,
	"allocator":      events.Allocator,
	"launcher-gate":  events.Gate,
	"job-controller": events.Jobs,
}

// Set is one holder's credentials, in PEM.
type Set struct {
	Certificate, Key []byte
	// Trusted has the authorities that may have signed the other side's certificate.
	Trusted []byte
}

// parts names each field as a key of a Secret, and as a file.
func (s *Set) parts() map[string]*[]byte {
	return map[string]*[]byte{corev1.TLSCertKey: &s.Certificate, corev1.TLSPrivateKeyKey: &s.Key, "ca.crt": &s.Trusted}
}

// Source is asked at every handshake, so that a renewal needs no restart.
type Source func() (Set, error)

// FromDir reads a directory, such as a mounted Secret.
func FromDir(dir string) Source {
	return func() (set Set, failed error) {
		for name, part := range set.parts() {
			var err error
			*part, err = os.ReadFile(filepath.Join(dir, name))
			failed = errors.Join(failed, err)
		}
		return set, failed
	}
}

// FromSecret reads a Secret as it is now.
func FromSecret(secret *corev1.Secret) Source {
	set := inSecret(secret)
	return func() (Set, error) { return set, nil }
}

func inSecret(secret *corev1.Secret) (set Set) {
	for name, part := range set.parts() {
		*part = secret.Data[name]
	}
	return set
}

// Pair returns the holder's own certificate.
func (s Source) Pair() (tls.Certificate, error) {
	set, err := s()
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("reading the certificate for NATS: %w", err)
	}
	return tls.X509KeyPair(set.Certificate, set.Key)
}

// Pool returns the authorities that the holder trusts.
func (s Source) Pool() (*x509.CertPool, error) {
	set, err := s()
	if err != nil {
		return nil, fmt.Errorf("reading the authorities for NATS: %w", err)
	}
	return cert.NewPoolFromBytes(set.Trusted)
}

// Option makes a client show its certificate, and check the server's.
func (s Source) Option() nats.Option { return nats.ClientTLSConfig(s.Pair, s.Pool) }
