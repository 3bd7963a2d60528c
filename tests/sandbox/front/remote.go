package front

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// The front answers these itself, even in a stall.
const (
	conditionsPath = "/muster-sandbox/conditions"
	stallPath      = "/muster-sandbox/stall"
)

func (f *Front) controls(token string) *http.ServeMux {
	routes := http.NewServeMux()
	routes.Handle("PUT "+conditionsPath, control(token, f.Set))
	routes.Handle("PUT "+stallPath, control(token, func(length time.Duration) error { f.Stall(length); return nil }))
	return routes
}

func control[T any](token string, apply func(T) error) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "only the administrator controls the front", http.StatusForbidden)
			return
		}
		var value T
		err := json.NewDecoder(request.Body).Decode(&value)
		if err == nil {
			err = apply(value)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}
}

// Remote controls a front in another process.
type Remote struct {
	Config *rest.Config // an administrator's, through that front
}

// Set is [Front.Set].
func (r Remote) Set(ctx context.Context, conditions Conditions) error {
	if err := conditions.Validate(); err != nil {
		return err
	}
	return put(ctx, r.Config, conditionsPath, conditions)
}

// Stall is [Front.Stall].
func (r Remote) Stall(ctx context.Context, length time.Duration) error {
	if length < 0 {
		return fmt.Errorf("a stall cannot last %s", length)
	}
	return put(ctx, r.Config, stallPath, length)
}

func put[T any](ctx context.Context, config *rest.Config, path string, value T) error {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return client.RESTClient().Put().AbsPath(path).Body(body).Do(ctx).Error()
}
