package eventlog_test

import (
	"bufio"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster-scheduler/muster/shared/eventlog"
)

// poseAs returns the URL of a real NATS that states another version.
func poseAs(t *testing.T, version string) string {
	t.Helper()
	actual, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	must(t, err)
	actual.Start()
	t.Cleanup(actual.Shutdown)
	if !actual.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	front, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = front.Close() })
	back, err := actual.InProcessConn()
	must(t, err)
	go func() {
		client, err := front.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		go func() { _, _ = io.Copy(back, client) }()
		stated := regexp.MustCompile(`"version":"[^"]*"`)
		for lines := bufio.NewReader(back); err == nil; {
			var line string
			line, err = lines.ReadString('\n')
			if strings.HasPrefix(line, "INFO ") {
				line = stated.ReplaceAllString(line, `"version":"`+version+`"`)
			}
			_, _ = io.WriteString(client, line)
		}
	}()
	return "nats://user:hunter2@" + front.Addr().String()
}

func TestOldNATSIsNamed(t *testing.T) {
	for version, tooOld := range map[string]bool{"2.9.10": true, "2.10.29": true, "2.11.0": false, "2.12.0-RC.1": false, "3.0.0": false} {
		t.Run(version, func(t *testing.T) {
			conn, err := eventlog.Connect(poseAs(t, version), nats.RetryOnFailedConnect(true))
			must(t, err)
			defer conn.Close()
			_, err = eventlog.OpenOrCreate(t.Context(), conn, 1)
			if !tooOld {
				must(t, err)
			} else if err == nil || !strings.Contains(err.Error(), "is version "+version+", and Muster needs 2.11 or later") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want both versions and no password", err)
			}
		})
	}
}
