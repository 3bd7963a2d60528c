package e2e_test

import (
	"io"
	"net"
	"runtime"
	"sync"
)

// balancer does a Service's work on loopback: it gives each connection to the next of two replicas that listens.
type balancer struct {
	port     string
	replicas [2]string

	mu     sync.Mutex
	turn   int
	counts [2]int
	open   []net.Conn
}

func newBalancer(c *cluster) *balancer {
	c.t.Helper()
	if runtime.GOOS != "linux" {
		c.t.Skip("needs more loopback addresses than one")
	}
	listener, err := new(net.ListenConfig).Listen(c.t.Context(), "tcp", "127.0.0.1:0")
	c.must(err)
	b := &balancer{}
	_, b.port, _ = net.SplitHostPort(listener.Addr().String())
	// While the balancer holds the port, nothing else on this machine is handed it for 127.0.0.1.
	b.replicas = [2]string{"127.0.0.2:" + b.port, "127.0.0.3:" + b.port}
	c.t.Cleanup(func() { _ = listener.Close(); b.hangUp() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			b.forward(c, client)
		}
	}()
	return b
}

func (b *balancer) forward(c *cluster, client net.Conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open = append(b.open, client)
	for range b.replicas {
		b.turn = 1 - b.turn
		if replica, err := new(net.Dialer).DialContext(c.t.Context(), "tcp", b.replicas[b.turn]); err == nil {
			b.counts[b.turn]++
			go func() { _, _ = io.Copy(replica, client); _ = replica.Close() }()
			go func() { _, _ = io.Copy(client, replica); _ = client.Close() }()
			return
		}
	}
	_ = client.Close()
}

func (b *balancer) served(replica int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.counts[replica]
}

// hangUp makes the next request start with a handshake.
func (b *balancer) hangUp() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, client := range b.open {
		_ = client.Close()
	}
	b.open = nil
}
