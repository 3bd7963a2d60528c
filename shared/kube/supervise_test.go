package kube_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/muster-scheduler/muster/shared/kube"
)

type supervisor struct {
	permit  error
	answers []string
}

func (s *supervisor) Permit(context.Context) error { return s.permit }

func (s *supervisor) Answered(write string, denial error) {
	s.answers = append(s.answers, fmt.Sprint(write, ": ", denial))
}

func TestOnlyRBACDeniesAWrite(t *testing.T) {
	messages := []string{`pods "p" is forbidden: User "muster" cannot create resource "pods/binding" in API group "" in the namespace "team"`, "exceeded quota"}
	var next atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":403,"message":%q}`, messages[next.Add(1)-1])
	}))
	defer server.Close()
	clients, err := kube.NewClients(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	s := &supervisor{}
	ctx := kube.Supervised(t.Context(), s)
	if err := clients.CoreV1().Pods("team").Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "p"}}, metav1.CreateOptions{}); fmt.Sprint(err) != messages[0] {
		t.Errorf("the client was told %v", err)
	}
	_ = clients.BatchV1().Jobs("team").Delete(ctx, "j", metav1.DeleteOptions{})
	if want := []string{`POST pods/binding: User "muster" cannot create resource "pods/binding" in API group ""`, "DELETE jobs: <nil>"}; !slices.Equal(s.answers, want) {
		t.Errorf("the supervisor was told %q, want %q", s.answers, want)
	}
}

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
	ctx, pods := kube.Supervised(t.Context(), &supervisor{permit: deposed}), clients.CoreV1().Pods("team")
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
