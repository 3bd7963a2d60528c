package credentials_test

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/shared/credentials"
)

const day = 24 * time.Hour

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type rig struct {
	*testing.T
	credentials.Issuer
	dir credentials.Dir
}

func newRig(t *testing.T) *rig {
	t.Helper()
	dir := credentials.Dir(t.TempDir())
	return &rig{t, credentials.Issuer{Store: dir, Hosts: []string{"nats"}, Lifetime: 30 * day}, dir}
}

// renew returns what the server and the reader then hold.
func (r *rig) renew(now time.Time) (server, reader credentials.Set) {
	r.Helper()
	if err := r.Renew(r.Context(), now); err != nil {
		r.Fatal(err)
	}
	server, serverErr := credentials.FromDir(r.dir.Of(credentials.Server))()
	reader, readerErr := credentials.FromDir(r.dir.Of(credentials.Reader))()
	if serverErr != nil || readerErr != nil {
		r.Fatal(serverErr, readerErr)
	}
	return server, reader
}

func (r *rig) expectTrust(client, server credentials.Set, host string, now time.Time) {
	r.Helper()
	pair, pairErr := credentials.Source(func() (credentials.Set, error) { return server, nil }).Pair()
	roots, rootsErr := credentials.Source(func() (credentials.Set, error) { return client, nil }).Pool()
	if pairErr != nil || rootsErr != nil {
		r.Fatal(pairErr, rootsErr)
	}
	if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: now}); err != nil {
		r.Fatalf("on %s: %v", now.Format(time.DateOnly), err)
	}
}

// A Secret reaches its pods at different times, so either side may be a renewal behind.
func TestTrustSurvivesEveryRotation(t *testing.T) {
	r := newRig(t)
	oldServer, oldReader := r.renew(start)
	first, renewals := oldReader, 0
	for now := start; now.Before(start.Add(360 * day)); now = now.Add(4 * day) {
		server, reader := r.renew(now)
		r.expectTrust(reader, server, "nats", now)
		r.expectTrust(oldReader, server, "nats", now)
		r.expectTrust(reader, oldServer, "nats", now)
		if !bytes.Equal(server.Key, oldServer.Key) {
			renewals++
		}
		oldServer, oldReader = server, reader
	}
	if want := 356 / 16; renewals != want {
		t.Errorf("the server's key changed %d times, want %d: at the first look after half its life", renewals, want)
	}
	if bytes.Contains(oldReader.Trusted, first.Trusted) || bytes.Count(oldReader.Trusted, []byte("BEGIN")) > 2 {
		t.Errorf("expired authorities are still trusted:\n%s", oldReader.Trusted)
	}
}

func TestIssuerMendsWhatIsWrong(t *testing.T) {
	for name, damage := range map[string]func(*rig) error{
		"a lost authority": func(r *rig) error { return os.RemoveAll(r.dir.Of("authority")) },
		"a damaged key": func(r *rig) error {
			return os.WriteFile(filepath.Join(r.dir.Of(credentials.Server), "tls.key"), []byte("garbage"), 0o600)
		},
		"another's certificate": func(r *rig) error {
			if err := os.RemoveAll(r.dir.Of(credentials.Server)); err != nil {
				return err
			}
			return os.Rename(r.dir.Of("allocator"), r.dir.Of(credentials.Server))
		},
		"a new host name": func(r *rig) error { r.Hosts = []string{"elsewhere"}; return nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.renew(start)
			if err := damage(r); err != nil {
				t.Fatal(err)
			}
			server, reader := r.renew(start)
			r.expectTrust(reader, server, r.Hosts[0], start)
		})
	}
}

func TestIssuerRecoversFromYearsAway(t *testing.T) {
	r := newRig(t)
	r.renew(start)
	later := start.Add(1000 * day)
	server, reader := r.renew(later)
	r.expectTrust(reader, server, "localhost", later)
}
