package cleanup_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/muster-scheduler/muster/internal/cleanup"
	"github.com/muster-scheduler/muster/shared/kube"
)

func TestOnlyStandInsAreDeleted(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := `{}`
		if r.URL.Path == "/api/v1/pods" {
			answer = `{"items": [{"metadata": {"namespace": "lab", "name": "worker"}}]}`
		}
		if r.URL.Query().Get("fieldSelector") == "spec.schedulerName=muster-stand-in" {
			answer = `{"items": [{"metadata": {"namespace": "lab", "name": "stand-in-0"}}]}`
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	defer api.Close()
	clients, err := kube.NewClients(&rest.Config{Host: api.URL})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	c := cleanup.Cleanup{Kube: clients, Namespace: "kube-system", Out: &out}
	if err := c.Run(t.Context()); err != nil || out.String() != "Deleted Pod lab/stand-in-0\n" {
		t.Errorf("the clean-up says %q (%v)", &out, err)
	}
}
