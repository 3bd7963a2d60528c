package webhook

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/muster-scheduler/muster/shared/signing"
)

// authorityLifetime is long, so that a Muster that was off for months still works.
const authorityLifetime = 10 * 365 * 24 * time.Hour

// The entries of a keyring. Each is an authority's certificate and key, in PEM.
const (
	previous = "previous.pem"
	current  = "current.pem"
	next     = "next.pem"
)

// keyring is the data of the Secret. The API server trusts all three authorities, and replicas serve under the
// current one. So a rotation has no gap: the next is trusted before it is used, and the previous for a replica that lags.
//
// An authority is retired by leaving the keyring.
type keyring map[string][]byte

func newKeyring() (keyring, error) {
	first, firstErr := newAuthority()
	second, secondErr := newAuthority()
	return keyring{current: first, next: second}, errors.Join(firstErr, secondErr)
}

func newAuthority() ([]byte, error) {
	certificate, key, err := signing.NewAuthority("muster-webhook-"+rand.Text()[:8], time.Now(), authorityLifetime)
	return slices.Concat(certificate, key), err
}

func (k keyring) rotated() (keyring, error) {
	fresh, err := newAuthority()
	return keyring{previous: k[current], current: k[next], next: fresh}, err
}

// authority returns nil for an entry that is missing, damaged or expired.
func (k keyring) authority(name string) *tls.Certificate {
	pair, err := tls.X509KeyPair(k[name], k[name])
	if err != nil || !pair.Leaf.IsCA || time.Now().After(pair.Leaf.NotAfter) {
		return nil
	}
	return &pair
}

func (k keyring) usable() bool { return k.authority(current) != nil && k.authority(next) != nil }

// age is the time since the last rotation of a usable keyring.
func (k keyring) age() time.Duration {
	return time.Since(k.authority(next).Leaf.NotBefore) - signing.ClockSkew
}

// bundle is what the API server is to trust.
func (k keyring) bundle() ([]byte, error) {
	var trusted []*x509.Certificate
	for _, name := range []string{previous, current, next} {
		if authority := k.authority(name); authority != nil {
			trusted = append(trusted, authority.Leaf)
		}
	}
	return cert.EncodeCertificates(trusted...)
}

// issue makes a serving certificate from a usable keyring. Each replica makes its own, since each may have its own address.
func (k keyring) issue(host string) (*tls.Certificate, error) {
	authority := k.authority(current)
	template := &x509.Certificate{
		NotBefore: authority.Leaf.NotBefore, NotAfter: authority.Leaf.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	certificate, key, err := signing.Issue(template, authority)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	return &pair, err
}
