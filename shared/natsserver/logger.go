package natsserver

import (
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
)

// logger passes the server's warnings on. It is also the only place where the server tells of two failures.
type logger struct {
	failure  atomic.Pointer[error]
	diskFull chan struct{}
}

func newLogger() *logger { return &logger{diskFull: make(chan struct{}, 1)} }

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

func (l *logger) Errorf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	slog.Error("NATS: " + text)
	if strings.Contains(text, syscall.ENOSPC.Error()) {
		select {
		case l.diskFull <- struct{}{}:
		default:
		}
	}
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
