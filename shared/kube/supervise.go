package kube

import (
	"context"
	"net/http"
)

// Permit returns once a write may be sent.
type Permit func(context.Context) error

type permitKey struct{}

// WithPermit makes every write under the context wait for a permit, the client's own retries too.
func WithPermit(ctx context.Context, permit Permit) context.Context {
	return context.WithValue(ctx, permitKey{}, permit)
}

// permitted is the transport that heeds WithPermit.
type permitted struct{ next http.RoundTripper }

func heedPermits(next http.RoundTripper) http.RoundTripper { return permitted{next} }

func (p permitted) RoundTrip(request *http.Request) (*http.Response, error) {
	if permit, needed := request.Context().Value(permitKey{}).(Permit); needed && request.Method != http.MethodGet {
		if err := permit(request.Context()); err != nil {
			return nil, err
		}
	}
	return p.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the connections.
func (p permitted) WrappedRoundTripper() http.RoundTripper { return p.next }
