package credentials

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/muster-scheduler/muster/shared/signing"
)

// authorityName is where a store keeps the keys that sign. Only the issuer reads it.
const authorityName = "authority"

// Issuer keeps a valid certificate for the servers, the reader and each service.
type Issuer struct {
	Store Store
	// Hosts are the names by which clients reach the servers, besides localhost.
	Hosts []string
	// Lifetime is a certificate's. It is replaced, with its key, when half of that is left.
	Lifetime time.Duration
}

// Renew replaces whatever is missing, damaged or due, and writes nothing else.
func (i Issuer) Renew(ctx context.Context, now time.Time) error {
	var signers Set
	err := i.Store.Update(ctx, authorityName, func(stored Set) (_ Set, err error) {
		signers, err = renewAuthorities(stored, now, i.Lifetime)
		return signers, err
	})
	if err != nil {
		return fmt.Errorf("renewing the authority: %w", err)
	}
	signer, _ := parseAuthorities(signers, now).outliving(now.Add(i.Lifetime))
	var failed error
	for _, holder := range append([]string{Server, Reader}, slices.Sorted(maps.Keys(Writers))...) {
		err := i.Store.Update(ctx, holder, func(set Set) (_ Set, err error) {
			if want := i.template(holder, now); !serves(set, want, signers.Certificate, now.Add(i.Lifetime/2)) {
				slog.Info("Issuing a certificate", "holder", holder, "until", want.NotAfter.UTC().Truncate(time.Second))
				set.Certificate, set.Key, err = signing.Issue(want, &signer.pair)
			}
			set.Trusted = signers.Certificate
			return set, err
		})
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("renewing the certificate of %s: %w", holder, err))
		}
	}
	return failed
}

func (i Issuer) template(holder string, now time.Time) *x509.Certificate {
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: holder},
		NotBefore: now.Add(-signing.ClockSkew), NotAfter: now.Add(i.Lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	if holder == Server {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		// A port-forward arrives at localhost.
		template.DNSNames = append([]string{"localhost"}, i.Hosts...)
		template.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}
	}
	return template
}

// serves reports whether a set has the wanted names, and will still be trusted at a time.
func serves(set Set, want *x509.Certificate, trusted []byte, until time.Time) bool {
	pair, pairErr := tls.X509KeyPair(set.Certificate, set.Key)
	roots, rootsErr := cert.NewPoolFromBytes(trusted)
	if pairErr != nil || rootsErr != nil {
		return false
	}
	_, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: until, KeyUsages: want.ExtKeyUsage})
	return err == nil && pair.Leaf.Subject.CommonName == want.Subject.CommonName && slices.Equal(pair.Leaf.DNSNames, want.DNSNames)
}
