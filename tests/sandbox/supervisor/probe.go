package supervisor

import (
	"context"
	"net"
	"net/http"
	"time"
)

const probeTimeout = 2 * time.Second

// Probe reports whether a part is ready.
type Probe func(context.Context) bool

// Answers is a probe that passes when url answers 200.
func Answers(client *http.Client, url string) Probe {
	return func(ctx context.Context) bool {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return false
		}
		response, err := client.Do(request)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
}

// Listens is a probe that passes when address accepts a TCP connection.
func Listens(address string) Probe {
	return func(ctx context.Context) bool {
		dialer := net.Dialer{Timeout: probeTimeout}
		connection, err := dialer.DialContext(ctx, "tcp", address)
		return err == nil && connection.Close() == nil
	}
}
