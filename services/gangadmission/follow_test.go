package gangadmission

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/runner"
)

func TestWhatFollowingWrites(t *testing.T) {
	owner := events.Owner{APIVersion: "apps.kruise.io/v1alpha1", Kind: "CloneSet", Name: "web", UID: "web"}
	pod := &events.Pod{Object: events.Object{Namespace: "ns", Name: "web-0", UID: "web-0"}, Automatic: &events.AutomaticGroup{Owner: owner}}
	recipe := Recipe{pod: pod, queue: "new", size: size{Requests: events.Resources{{Name: "cpu", Value: 1}}}}
	earlier := Recipe{queue: "old"}.stamp()
	for name, c := range map[string]struct {
		stamp    string
		readable bool
		want     []string
	}{
		"an edit is followed":                        {earlier, true, []string{"/spec/queue", "/spec/minMember", "/spec/minResources"}},
		"an unreadable owner's group keeps its size": {earlier, false, []string{"/spec/queue"}},
		"a group with no stamp is only stamped":      {"", true, nil},
		"so is one with an unreadable owner":         {"", false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			answer := func(w http.ResponseWriter, meta metav1.ObjectMeta) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(events.JSON(metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadata"}, ObjectMeta: meta}))
			}
			patches, api := make(chan []kube.PatchOp, 1), http.NewServeMux()
			api.HandleFunc("/apis/apps.kruise.io/v1alpha1", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(events.JSON(metav1.APIResourceList{APIResources: []metav1.APIResource{{Name: "clonesets", Kind: owner.Kind, Namespaced: true}}}))
			})
			api.HandleFunc("/apis/apps.kruise.io/v1alpha1/namespaces/ns/clonesets/web", func(w http.ResponseWriter, _ *http.Request) {
				if !c.readable {
					w.WriteHeader(http.StatusForbidden)
					return
				}
				answer(w, metav1.ObjectMeta{UID: owner.UID, Annotations: map[string]string{scheduling.VolcanoGroupMinMemberAnnotationKey: "4"}})
			})
			api.HandleFunc("/apis/scheduling.volcano.sh/v1beta1/namespaces/ns/podgroups/group", func(w http.ResponseWriter, r *http.Request) {
				var patch []kube.PatchOp
				if r.Method == http.MethodPatch && json.NewDecoder(r.Body).Decode(&patch) == nil {
					patches <- patch
				}
				answer(w, metav1.ObjectMeta{Annotations: map[string]string{events.MadeFromAnnotation: c.stamp}})
			})
			server := httptest.NewServer(api)
			defer server.Close()
			clients, err := kube.NewClients(&rest.Config{Host: server.URL})
			if err != nil {
				t.Fatal(err)
			}
			group := &events.PodGroup{Object: events.Object{Namespace: "ns", Name: "group"}}
			if err := (shell{Term: runner.Term{Kube: clients}}).updateGroup(t.Context(), group, recipe); err != nil || len(patches) == 0 {
				t.Fatalf("no patch was sent: %v", err)
			}
			var paths []string
			for _, op := range <-patches {
				paths = append(paths, op.Path)
			}
			if want := slices.Concat([]string{"/metadata/uid"}, c.want, []string{"/metadata/annotations/muster.sh~1made-from"}); !slices.Equal(paths, want) {
				t.Errorf("it writes %v, want %v", paths, want)
			}
		})
	}
}
