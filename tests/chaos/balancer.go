package chaos

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"time"
)

const webhookPort = ":9443"

// balance does a Service's work for the webhooks of the replicas at these addresses, until the listener is closed.
func balance(ctx context.Context, listener net.Listener, replicas []string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			for _, i := range rand.Perm(len(replicas)) {
				if answers(ctx, replicas[i], "/healthz") && relay(ctx, client, replicas[i]) {
					return
				}
			}
		}()
	}
}

// relay returns false if the replica cannot be reached, and otherwise lasts for as long as it is alive.
func relay(ctx context.Context, client net.Conn, replica string) bool {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", replica+webhookPort)
	if err != nil {
		return false
	}
	defer server.Close()
	open, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() { _, _ = io.Copy(server, client); hangUp() }()
	go func() { _, _ = io.Copy(client, server); hangUp() }()
	for answers(open, replica, "/healthz") {
		select {
		case <-open.Done():
		case <-time.After(time.Second):
		}
	}
	return true
}
