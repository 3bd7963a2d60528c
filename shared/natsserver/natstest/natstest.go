// Package natstest gives a test the log of a real NATS, as "muster run" keeps it.
package natstest

import (
	"sync"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

// Log is served until Stop, or the end of the test.
type Log struct {
	*eventlog.Log
	Stop func()
	t    testing.TB
}

// Serve opens the log in a data directory, or begins one there.
func Serve(t testing.TB, dir string) Log {
	t.Helper()
	server, err := natsserver.StartPrivate(dir)
	must(t, err)
	stop := sync.OnceFunc(server.Stop)
	t.Cleanup(stop)
	conn, err := eventlog.Connect(server.URL())
	must(t, err)
	t.Cleanup(conn.Close)
	log, err := eventlog.OpenOrCreate(t.Context(), conn, 1)
	must(t, err)
	return Log{log, func() { conn.Close(); stop() }, t}
}

// Writer begins a service's term.
func (l Log) Writer(service events.Service) *eventlog.Writer {
	l.t.Helper()
	writer, err := l.NewWriter(l.t.Context(), service)
	must(l.t, err)
	return writer
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
