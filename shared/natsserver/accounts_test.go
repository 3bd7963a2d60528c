package natsserver_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/credentials"
	"github.com/muster-scheduler/muster/shared/eventlog"
)

func TestOnlyHoldersOfACertificateGetIn(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), newSite(t)
	url := s.serve().URL()
	s.connect(url, credentials.Reader)
	authority := s.dir.Of(credentials.Reader) + "/ca.crt"
	for name, try := range map[string]func() (*nats.Conn, error){
		"no credentials": func() (*nats.Conn, error) { return eventlog.Connect(url) },
		"no certificate": func() (*nats.Conn, error) { return eventlog.Connect(url + "?ca=" + authority) },
		"only a user's name": func() (*nats.Conn, error) {
			return eventlog.Connect(url+"?ca="+authority, nats.UserInfo("CN=reader", ""))
		},
		"another authority's certificate": func() (*nats.Conn, error) {
			return eventlog.Connect(url, nats.ClientTLSConfig(credentials.FromDir(other.dir.Of("watcher")).Pair, credentials.FromDir(s.dir.Of("watcher")).Pool))
		},
		"the server's certificate": func() (*nats.Conn, error) {
			return eventlog.Connect(url + "?certificates=" + s.dir.Of(credentials.Server))
		},
	} {
		if conn, err := try(); err == nil {
			conn.Close()
			t.Errorf("a client with %s got in", name)
		}
	}
}

func TestEachServiceWritesOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	url := s.serve().URL()
	name := s.open(s.connect(url, "watcher"), 1).Name()
	var want []string
	for user, own := range credentials.Writers {
		conn := s.connect(url, user)
		for _, other := range credentials.Writers {
			if other != own {
				s.expectDenied(conn, other.Subject("tick"))
			}
		}
		if own != events.Watcher {
			s.expectDenied(conn, "$JS.API.STREAM.DELETE."+name)
			s.expectDenied(conn, "$JS.API.STREAM.UPDATE."+name)
			s.expectDenied(conn, "$JS.API.STREAM.PURGE."+name)
		}
		s.tick(s.open(conn, 1), own)
		want = append(want, own.Subject("tick"))
	}
	reader := s.connect(url, credentials.Reader)
	s.expectDenied(reader, events.Watcher.Subject("tick"))
	s.expectSubjects(s.open(reader, 1), want...)
}

// NATS sends an answer to whichever subject the request names.
func TestAnswersDoNotReachTheLog(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	url := s.serve().URL()
	log := s.open(s.connect(url, "watcher"), 1)
	conn := s.connect(url, "allocator")
	s.must(conn.PublishRequest("$JS.API.STREAM.INFO."+log.Name(), events.Watcher.Subject("pod"), nil))
	// Opening the log takes answers to later requests, so by then the first has been sent.
	s.tick(s.open(conn, 1), events.Allocator)
	s.expectSubjects(log, events.Allocator.Subject("tick"))
}

func (s site) expectDenied(conn *nats.Conn, subject string) {
	s.Helper()
	s.must(conn.Publish(subject, []byte("{}")))
	s.must(conn.FlushTimeout(patience))
	if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(fmt.Sprint(err), subject) {
		s.Errorf("publishing to %s ended with %v, want it denied", subject, err)
	}
}
