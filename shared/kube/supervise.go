package kube

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// Supervisor has a say in every write of a leader, the client's own retries too.
type Supervisor interface {
	// Permit returns once a write may be sent.
	Permit(context.Context) error
	// Answered is told whether RBAC denied a kind of write, such as "POST pods/binding".
	Answered(write string, denial error)
}

type supervisorKey struct{}

// Supervised puts the writes under a context before a supervisor.
func Supervised(ctx context.Context, supervisor Supervisor) context.Context {
	return context.WithValue(ctx, supervisorKey{}, supervisor)
}

// supervising is the transport that heeds Supervised.
type supervising struct{ next http.RoundTripper }

func supervise(next http.RoundTripper) http.RoundTripper { return supervising{next} }

func (s supervising) RoundTrip(request *http.Request) (*http.Response, error) {
	supervisor, supervised := request.Context().Value(supervisorKey{}).(Supervisor)
	if !supervised || request.Method == http.MethodGet {
		return s.next.RoundTrip(request)
	}
	if err := supervisor.Permit(request.Context()); err != nil {
		return nil, err
	}
	response, err := s.next.RoundTrip(request)
	if err == nil {
		supervisor.Answered(request.Method+" "+resourceIn(request.URL.Path), denialIn(response))
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections.
func (s supervising) WrappedRoundTripper() http.RoundTripper { return s.next }

// resourceIn returns the resource and subresource of a path.
func resourceIn(path string) string {
	parts := strings.Split(path, "/")
	for len(parts) > 0 && parts[0] != "api" && parts[0] != "apis" { // a proxy may add a prefix
		parts = parts[1:]
	}
	version := 2
	if len(parts) > 0 && parts[0] == "apis" {
		version = 3
	}
	if parts = parts[min(version, len(parts)):]; len(parts) > 2 && parts[0] == "namespaces" {
		parts = parts[2:]
	}
	if len(parts) > 1 {
		parts = append(parts[:1], parts[2:]...)
	}
	return strings.Join(parts, "/")
}

// rbacDenial matches the authorizer's words in JSON and in protobuf alike. A quota or a webhook has others.
var rbacDenial = regexp.MustCompile(`User \\?"[^"]+" cannot \w+ resource \\?"[^"]+" in API group \\?"[^"]*"`)

// denialIn leaves the body to be read again.
func denialIn(response *http.Response) error {
	if response.StatusCode != http.StatusForbidden {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the client's own read meets any error again
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	if words := rbacDenial.Find(start); words != nil {
		return errors.New(strings.ReplaceAll(string(words), `\`, ""))
	}
	return nil
}
