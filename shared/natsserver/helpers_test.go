package natsserver_test

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/credentials"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

// patience bounds every wait. It is no claim about speed.
const patience = 2 * time.Minute

// site is a set of certificates, and the servers and clients that use them.
type site struct {
	*testing.T
	dir credentials.Dir
}

func newSite(t *testing.T) site {
	t.Helper()
	s := site{t, credentials.Dir(t.TempDir())}
	s.issue()
	return s
}

func (s site) issue() {
	s.Helper()
	s.must(credentials.Issuer{Store: s.dir, Lifetime: time.Hour}.Renew(s.Context(), time.Now()))
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) eventually(try func() error) {
	s.Helper()
	var last error
	_ = wait.PollUntilContextTimeout(s.Context(), 50*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	s.must(last)
}

func (s site) serve() *natsserver.Server {
	s.Helper()
	server, err := natsserver.Start(natsserver.Options{DataDir: s.TempDir(), Listen: "127.0.0.1:0", Certificates: s.dir.Of(credentials.Server)})
	s.must(err)
	s.Cleanup(server.Stop)
	return server
}

func (s site) connect(url, user string) *nats.Conn {
	s.Helper()
	conn, err := eventlog.Connect(url+"?certificates="+s.dir.Of(user), nats.Timeout(patience))
	s.must(err)
	s.Cleanup(conn.Close)
	return conn
}

func (s site) open(conn *nats.Conn, replicas int) (log *eventlog.Log) {
	s.Helper()
	s.eventually(func() (err error) {
		ctx, cancel := context.WithTimeout(s.Context(), 10*time.Second)
		defer cancel()
		log, err = eventlog.OpenOrCreate(ctx, conn, replicas)
		return err
	})
	return log
}

func (s site) tick(log *eventlog.Log, service events.Service) {
	s.Helper()
	var writer *eventlog.Writer
	s.eventually(func() (err error) { writer, err = log.NewWriter(s.Context(), service); return err })
	s.must(writer.Append(s.Context(), 0, &events.Tick{Service: service}))
}

// expectSubjects checks how the log begins.
func (s site) expectSubjects(log *eventlog.Log, want ...string) {
	s.Helper()
	s.eventually(func() error {
		ctx, cancel := context.WithTimeout(s.Context(), 10*time.Second)
		defer cancel()
		for record, err := range log.Follow(ctx, 1) {
			if err != nil {
				return err
			}
			if record.Subject != want[record.Sequence-1] {
				s.Fatalf("message %d is %s, want %s", record.Sequence, record.Subject, want[record.Sequence-1])
			}
			if int(record.Sequence) == len(want) {
				break
			}
		}
		return nil
	})
}
