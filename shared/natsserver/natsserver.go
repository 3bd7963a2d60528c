// Package natsserver runs a NATS server with JetStream inside the process.
package natsserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster-scheduler/muster/shared/eventlog"
)

// ErrInUse means that another server has the data directory. URLIn tells how to reach it.
var ErrInUse = errors.New("another Muster process is using the data directory")

// Server is a running server.
type Server struct {
	options Options
	lock    *flock.Flock
	// nats and logs are replaced when the server is revived.
	nats atomic.Pointer[server.Server]
	logs *logger

	stopReviving context.CancelFunc
	reviver      sync.WaitGroup
}

// Start returns once the server takes connections.
func Start(options Options) (*Server, error) {
	lock, err := lockDir(options.DataDir)
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, lock: lock}
	if err := s.launch(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s.options.Listen = s.nats.Load().Addr().String() // clients will look for it on the same port
	ctx, cancel := context.WithCancel(context.Background())
	s.stopReviving = cancel
	s.reviver.Go(func() { s.revive(ctx) })
	if err := os.WriteFile(urlFile(options.DataDir), []byte(s.URL()+"\n"), 0o600); err != nil {
		s.Stop()
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	return s, nil
}

func (s *Server) launch() error {
	settings, err := s.options.forNATS()
	if err != nil {
		return err
	}
	if err := verify(s.options.DataDir, len(s.options.Peers) > 0); err != nil {
		return fmt.Errorf("starting NATS: %w", err)
	}
	inner, err := server.NewServer(settings)
	if err != nil {
		return err
	}
	s.logs = newLogger()
	inner.SetLogger(s.logs, false, false)
	inner.Start()
	s.nats.Store(inner)
	if err = s.logs.fatal(); err == nil && !inner.ReadyForConnections(30*time.Second) {
		err = errors.New("it did not become ready")
	}
	if err != nil {
		s.shutDown()
		return fmt.Errorf("starting NATS: %w", err)
	}
	return nil
}

func (s *Server) shutDown() {
	s.nats.Load().Shutdown()
	s.nats.Load().WaitForShutdown()
}

func lockDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("%w %s", ErrInUse, dir)
	}
	return lock, err
}

func urlFile(dir string) string { return filepath.Join(dir, "url") }

// URLIn returns the URL of the server that last started in a data directory.
func URLIn(dir string) (string, error) {
	text, err := os.ReadFile(urlFile(dir))
	return strings.TrimSpace(string(text)), err
}

// URL is where clients reach the server. It includes the token.
func (s *Server) URL() string {
	address := url.URL{Scheme: "nats", Host: s.options.Listen}
	if s.options.Token != "" {
		address.User = url.User(s.options.Token)
	}
	return address.String()
}

// Connect returns a connection that bypasses the network.
func (s *Server) Connect() (*nats.Conn, error) {
	return eventlog.Connect(s.URL(), nats.InProcessServer(s))
}

// InProcessConn is how such a connection dials.
func (s *Server) InProcessConn() (net.Conn, error) { return s.nats.Load().InProcessConn() }

// Stop returns once the data is on disk and the directory is free.
func (s *Server) Stop() {
	s.stopReviving()
	s.reviver.Wait()
	s.shutDown()
	if err := s.lock.Close(); err != nil {
		slog.Warn("Could not unlock the data directory", "error", err)
	}
}
