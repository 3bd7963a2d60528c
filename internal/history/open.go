// Package history is how the user's tools read a log: it finds one, in a file or
// live, reads any part of it, and gives the state at any point.
package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"slices"

	"github.com/nats-io/nats.go"
	"k8s.io/client-go/rest"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

// Source says where a log is. The first field that is set counts.
type Source struct {
	// File is an export, or "-" for Stdin.
	File  string
	Stdin io.Reader
	// DataDir is that of "muster run" or "muster nats", whether or not it is running.
	DataDir string
	URL     string
	// Cluster has Muster installed, in Namespace or, if that is empty, in any.
	Cluster   *rest.Config
	Namespace string
	// SetAside asks NATS for the last log that was set aside, in place of the one in use.
	SetAside bool

	// onlyRunning keeps Open from starting a server on DataDir.
	onlyRunning bool
}

// Log is an open log. It may be read many times, also at once, unless it comes through a pipe.
type Log struct {
	// Progress, if set, is told how much of a read is done. The total is 0 if it is not known.
	Progress func(done, total int64)

	// A log has either a stream or a file.
	stream  *eventlog.Log
	file    string
	stdin   io.Reader
	closers []func()

	source Source
	// locksDir is set if the stream is served by this process.
	locksDir bool
}

// Open finds the log. A live one stays reachable until Close.
func Open(ctx context.Context, source Source) (*Log, error) {
	log := &Log{file: source.File, stdin: source.Stdin, source: source}
	var err error
	switch {
	case source.File == "-":
	case source.File != "":
		err = checkFile(source.File)
	case source.DataDir != "":
		err = log.openDir(ctx, source.DataDir)
	case source.URL != "":
		err = log.connect(ctx, source.URL)
	default:
		err = log.openCluster(ctx, source.Cluster, source.Namespace)
	}
	if err != nil {
		log.Close()
		return nil, err
	}
	return log, nil
}

func checkFile(name string) error {
	info, err := os.Stat(name)
	if err == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory, and no export; for a data directory, use --data-dir", name)
	}
	return err
}

// openDir starts a server on a directory that is not in use.
func (l *Log) openDir(ctx context.Context, dir string) error {
	url, err := natsserver.URLIn(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("found no log in %s", dir)
	}
	if err != nil {
		return err
	}
	if l.source.onlyRunning {
		return l.connect(ctx, url)
	}
	server, err := natsserver.StartPrivate(dir)
	if err == nil {
		url = server.URL()
		l.locksDir = true
		l.closers = append(l.closers, server.Stop)
	} else if !errors.Is(err, natsserver.ErrInUse) {
		return err
	}
	if err := l.connect(ctx, url); err != nil || !l.locksDir || l.source.SetAside {
		return err
	}
	// The server that has just cut the damage off is the only one that knows of it, and the next Muster has to.
	err = l.stream.CheckWhole(ctx, eventlog.Bookmark{})
	if damage, found := errors.AsType[*eventlog.DamageError](err); found {
		slog.Warn("The log is damaged, and Muster will set it aside when it starts", "error", damage)
		return l.stream.ReportDamage(ctx, &events.Damage{Service: events.Watcher, Message: damage.Error()})
	}
	return err
}

func (l *Log) connect(ctx context.Context, url string, options ...nats.Option) error {
	conn, err := eventlog.Connect(url, options...)
	if err != nil {
		return err
	}
	l.closers = append(l.closers, conn.Close)
	open := eventlog.Open
	if l.source.SetAside {
		open = eventlog.OpenSetAside
	}
	l.stream, err = open(ctx, conn)
	return err
}

// Close ends the connections and servers that Open started.
func (l *Log) Close() {
	for _, closer := range slices.Backward(l.closers) {
		closer()
	}
}

// Live reports whether the log can grow.
func (l *Log) Live() bool { return l.stream != nil }

// Head returns the last sequence of a live log, and 0 for a file.
func (l *Log) Head(ctx context.Context) (uint64, error) {
	if !l.Live() {
		return 0, nil
	}
	_, last, err := l.stream.Span(ctx)
	return last, err
}
