package natsserver_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

func TestLogWithoutALeader(t *testing.T) {
	t.Parallel()
	t.Run("is deleted, and a new one can begin", func(t *testing.T) {
		t.Parallel()
		c, conn, log := startLeaderless(t, func(format int) int { return format })
		if kept, err := c.setAside(log); kept || err != nil {
			t.Fatalf("it was kept: %t, %v", kept, err)
		}
		if c.open(conn, 1).Name() == log.Name() {
			t.Error("the log is still in use")
		}
	})
	t.Run("is left whole if its format is newer", func(t *testing.T) {
		t.Parallel()
		c, _, log := startLeaderless(t, func(format int) int { return format + 1 })
		if _, err := c.setAside(log); !errors.Is(err, events.ErrNewerFormat) {
			t.Fatalf("setting it aside gave %v", err)
		}
		c.restartStopped()
		c.expectSubjects(log, events.Watcher.Subject("tick"))
	})
	t.Run("is kept if it has a leader again", func(t *testing.T) {
		t.Parallel()
		c, conn, log := startLeaderless(t, func(format int) int { return format })
		c.restartStopped()
		c.tick(log, events.Watcher)
		if kept, err := c.setAside(log); !kept || err != nil {
			t.Fatalf("it was kept: %t, %v", kept, err)
		}
		c.eventually(func() error { _, err := eventlog.OpenSetAside(t.Context(), conn); return err })
	})
}

// outage is a cluster with one server stopped.
type outage struct {
	*cluster
	stopped int
}

// startLeaderless keeps a log on two of three servers, and stops one of them. NATS as a whole then has a majority, and the log has none.
func startLeaderless(t *testing.T, edit func(format int) int) (outage, *nats.Conn, *eventlog.Log) {
	t.Helper()
	c := newSite(t).startCluster()
	conn := c.connect(c.url(), "watcher")
	log := c.open(conn, 2)
	c.tick(log, events.Watcher)
	js, err := jetstream.New(conn)
	c.must(err)
	stream, err := js.Stream(t.Context(), log.Name())
	c.must(err)
	info := stream.CachedInfo()
	format, err := strconv.Atoi(info.Config.Metadata["muster.format"])
	if err != nil || format != events.FormatVersion {
		t.Fatalf("a new log has the metadata %v", info.Config.Metadata)
	}
	info.Config.Metadata["muster.format"] = strconv.Itoa(edit(format))
	_, err = js.UpdateStream(t.Context(), info.Config)
	c.must(err)

	stopped := slices.IndexFunc(c.options, func(o natsserver.Options) bool { return o.Name == info.Cluster.Leader })
	c.servers[stopped].Stop()
	c.eventually(func() error {
		if _, err := log.LastCheckpoint(t.Context()); !errors.Is(err, eventlog.ErrLeaderless) {
			return errors.Join(errors.New("the log is not without a leader yet"), err)
		}
		_, err := eventlog.Open(t.Context(), conn) // as the watcher does before it sets a log aside
		return err
	})
	return outage{c, stopped}, conn, log
}

func (o outage) restartStopped() {
	o.Helper()
	server, err := natsserver.Start(o.options[o.stopped])
	o.must(err)
	o.servers[o.stopped] = server
	o.awaitReady()
}

func (o outage) setAside(log *eventlog.Log) (kept bool, err error) {
	return log.SetAside(o.Context(), fmt.Errorf("reading: %w", eventlog.ErrLeaderless))
}
