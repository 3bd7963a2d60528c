package credentials

import (
	"crypto/tls"
	"encoding/pem"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/shared/signing"
)

// An authority lives for four lifetimes of a certificate. Its successor is made when two are left, and signs
// only when one is left: by then every holder has long trusted it.
const (
	authorityLifetimes = 4
	successorLifetimes = 2
)

// authority is a certificate that signs others.
type authority struct {
	Set
	pair tls.Certificate
}

// authorities are those that have not expired, oldest first.
type authorities []authority

// parseAuthorities pairs the certificates of a set with its keys, in order. It drops what is of no use.
func parseAuthorities(set Set, now time.Time) (all authorities) {
	for {
		var certificate, key *pem.Block
		certificate, set.Certificate = pem.Decode(set.Certificate)
		key, set.Key = pem.Decode(set.Key)
		if certificate == nil || key == nil {
			return all
		}
		one := Set{Certificate: pem.EncodeToMemory(certificate), Key: pem.EncodeToMemory(key)}
		if pair, err := tls.X509KeyPair(one.Certificate, one.Key); err == nil && now.Before(pair.Leaf.NotAfter) {
			all = append(all, authority{one, pair})
		}
	}
}

// renewAuthorities drops the expired ones, and adds a successor when it is due.
func renewAuthorities(stored Set, now time.Time, lifetime time.Duration) (Set, error) {
	all := parseAuthorities(stored, now)
	if _, found := all.outliving(now.Add(successorLifetimes * lifetime)); !found {
		certificate, key, err := signing.NewAuthority("muster-nats "+now.UTC().Format(time.RFC3339), now, authorityLifetimes*lifetime)
		if err != nil {
			return Set{}, err
		}
		all = append(all, authority{Set: Set{Certificate: certificate, Key: key}})
	}
	var renewed Set
	for _, a := range all {
		renewed.Certificate = append(renewed.Certificate, a.Certificate...)
		renewed.Key = append(renewed.Key, a.Key...)
	}
	return renewed, nil
}

// outliving returns the oldest authority that is still valid at a time.
func (all authorities) outliving(end time.Time) (*authority, bool) {
	at := slices.IndexFunc(all, func(a authority) bool { return !a.pair.Leaf.NotAfter.Before(end) })
	if at < 0 {
		return nil, false
	}
	return &all[at], true
}
