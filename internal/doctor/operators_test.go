package doctor

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
)

func TestKindsOfAMusterWithNoDeployment(t *testing.T) {
	for renewedAgo, want := range map[time.Duration][]events.JobKind{time.Second: {events.KindTF}, time.Hour: nil} {
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer := `{"webhooks": [{"rules": [{"resources": ["jobs"]}]}, {"rules": [{"resources": ["tfjobs"]}]}]}`
			if strings.HasSuffix(r.URL.Path, "/leases") {
				renewed := time.Now().Add(-renewedAgo).Format(metav1.RFC3339Micro)
				answer = fmt.Sprintf(`{"items": [{"spec": {"holderIdentity": "laptop", "renewTime": %q}}]}`, renewed)
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, answer)
		}))
		t.Cleanup(api.Close)
		clients, err := kube.NewClients(&rest.Config{Host: api.URL})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := (&exam{kube: clients}).kindsThatMusterRuns(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Errorf("with a lease renewed %s ago, Muster runs %v (%v), want %v", renewedAgo, got, err, want)
		}
	}
}
