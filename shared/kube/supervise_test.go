package kube_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/muster-scheduler/muster/shared/kube"
)

func TestWritesNeedTheirPermitAndReadsDoNot(t *testing.T) {
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen = append(seen, r.Method)
		http.NotFound(w, r)
	}))
	clients, err := kube.NewClients(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	deposed := errors.New("deposed")
	ctx, pods := kube.WithPermit(t.Context(), func(context.Context) error { return deposed }), clients.CoreV1().Pods("team")
	if err := pods.Delete(ctx, "p", metav1.DeleteOptions{}); !errors.Is(err, deposed) {
		t.Errorf("a write without its permit ended with %v", err)
	}
	_, _ = pods.Get(ctx, "p", metav1.GetOptions{})
	_ = pods.Delete(t.Context(), "p", metav1.DeleteOptions{})
	server.Close()
	if want := []string{http.MethodGet, http.MethodDelete}; !slices.Equal(seen, want) {
		t.Errorf("the server saw %q, want %q", seen, want)
	}
}
