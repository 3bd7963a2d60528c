package natsserver_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/credentials"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

// cluster is three servers as the chart runs them.
type cluster struct {
	site
	options []natsserver.Options
	servers []*natsserver.Server
}

func (s site) startCluster() *cluster {
	s.Helper()
	c := &cluster{site: s}
	addresses := s.freeAddresses(6)
	for i := range 3 {
		c.options = append(c.options, natsserver.Options{
			Name: fmt.Sprint("nats-", i), DataDir: s.TempDir(), Certificates: s.dir.Of(credentials.Server), SyncAlways: true,
			Listen: addresses[i], ClusterListen: addresses[3+i], Peers: addresses[3:],
		})
		server, err := natsserver.Start(c.options[i])
		s.must(err)
		c.servers = append(c.servers, server)
		s.Cleanup(func() { c.servers[i].Stop() })
	}
	c.awaitReady()
	return c
}

// freeAddresses lie below the ports of outgoing connections and of sandboxes, so they stay free over a restart.
func (s site) freeAddresses(n int) (free []string) {
	for len(free) < n {
		address := fmt.Sprint("127.0.0.1:", 7000+rand.IntN(3000))
		if listener, err := new(net.ListenConfig).Listen(s.Context(), "tcp", address); err == nil {
			defer listener.Close()
			free = append(free, address)
		}
	}
	return free
}

func (c *cluster) awaitReady() {
	c.Helper()
	c.eventually(func() error {
		if at := slices.IndexFunc(c.servers, func(s *natsserver.Server) bool { return s.Ready() != nil }); at >= 0 {
			return fmt.Errorf("server %d is not ready", at)
		}
		return nil
	})
}

func (c *cluster) url() string {
	var urls []string
	for _, server := range c.servers {
		urls = append(urls, server.URL())
	}
	return strings.Join(urls, ",")
}

// This is an upgrade of the chart without persistent storage, at a time when every certificate has been replaced.
func TestLogOutlivesEveryServerAndCertificate(t *testing.T) {
	t.Parallel()
	c := newSite(t).startCluster()
	log := c.open(c.connect(c.url(), "watcher"), 3)
	c.tick(log, events.Watcher)
	c.must(os.RemoveAll(string(c.dir)))
	c.issue()
	for i, options := range c.options {
		c.servers[i].Stop()
		c.must(os.RemoveAll(options.DataDir))
		server, err := natsserver.Start(options)
		c.must(err)
		c.servers[i] = server
		c.awaitReady()
		c.tick(log, events.Watcher)
	}
	c.expectSubjects(c.open(c.connect(c.url(), credentials.Reader), 3), slices.Repeat([]string{events.Watcher.Subject("tick")}, 4)...)

	for user, welcome := range map[string]bool{credentials.Server: true, "allocator": false} {
		if err := c.callAsPeer(user); (err == nil) != welcome {
			t.Errorf("calling as a peer with the certificate of %s: %v", user, err)
		}
	}
}

func (c *cluster) callAsPeer(user string) error {
	source := credentials.FromDir(c.dir.Of(user))
	pair, err := source.Pair()
	c.must(err)
	pool, err := source.Pool()
	c.must(err)
	dialer := tls.Dialer{Config: &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: pool}}
	conn, err := dialer.DialContext(c.Context(), "tcp", c.options[0].ClusterListen)
	if err != nil {
		return err
	}
	defer conn.Close()
	c.must(conn.SetDeadline(time.Now().Add(patience)))
	// A server that accepts a peer speaks to it, with a ping at the latest.
	_, err = io.ReadFull(conn, make([]byte, 1))
	return err
}
