// Package natsserver runs a NATS server with JetStream inside the process.
package natsserver

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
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
	nats  *server.Server
	lock  *flock.Flock
	token string
}

// Start returns once the server takes connections.
func Start(options Options) (*Server, error) {
	settings, err := options.forNATS()
	if err != nil {
		return nil, err
	}
	lock, err := lockDir(options.DataDir)
	if err != nil {
		return nil, err
	}
	inner, err := server.NewServer(settings)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s := &Server{nats: inner, lock: lock, token: options.Token}
	logs := &logger{}
	inner.SetLogger(logs, false, false)
	inner.Start()
	if err = logs.fatal(); err == nil && !inner.ReadyForConnections(30*time.Second) {
		err = errors.New("it did not become ready")
	}
	if err == nil {
		err = os.WriteFile(urlFile(options.DataDir), []byte(s.URL()+"\n"), 0o600)
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	return s, nil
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
	address := url.URL{Scheme: "nats", Host: s.nats.Addr().String()}
	if s.token != "" {
		address.User = url.User(s.token)
	}
	return address.String()
}

// Connect returns a connection that bypasses the network.
func (s *Server) Connect() (*nats.Conn, error) {
	return eventlog.Connect(s.URL(), nats.InProcessServer(s.nats))
}

// Stop returns once the data is on disk and the directory is free.
func (s *Server) Stop() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	if err := s.lock.Close(); err != nil {
		slog.Warn("Could not unlock the data directory", "error", err)
	}
}
