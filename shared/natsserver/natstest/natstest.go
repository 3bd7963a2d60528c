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
	tb   testing.TB
}

// Serve opens the log in a data directory, or begins one there.
func Serve(tb testing.TB, dir string) Log {
	tb.Helper()
	server, err := natsserver.StartPrivate(dir)
	must(tb, err)
	stop := sync.OnceFunc(server.Stop)
	tb.Cleanup(stop)
	conn, err := eventlog.Connect(server.URL())
	must(tb, err)
	tb.Cleanup(conn.Close)
	log, err := eventlog.OpenOrCreate(tb.Context(), conn, 1)
	must(tb, err)
	return Log{log, func() { conn.Close(); stop() }, tb}
}

// Writer begins a service's term.
func (l Log) Writer(service events.Service) *eventlog.Writer {
	l.tb.Helper()
	writer, err := l.NewWriter(l.tb.Context(), service)
	must(l.tb, err)
	return writer
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
