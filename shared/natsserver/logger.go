package natsserver

import (
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
)

// logger passes the server's warnings on, and keeps a fatal error for Start to return.
type logger struct{ failure atomic.Pointer[error] }

func (l *logger) fatal() error {
	if err := l.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *logger) Fatalf(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	l.failure.Store(&err)
	l.Errorf(format, args...)
}

func (*logger) Errorf(format string, args ...any) {
	slog.Error("NATS: " + fmt.Sprintf(format, args...))
}

func (*logger) Warnf(format string, args ...any) {
	// The server takes peerTLS for unchecked, because it does not look at VerifyConnection.
	if !strings.Contains(format, "will not be verified") {
		slog.Warn("NATS: " + fmt.Sprintf(format, args...))
	}
}

func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}
