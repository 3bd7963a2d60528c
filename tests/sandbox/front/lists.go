package front

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// List is a request for every object of a kind in the cluster, which is how a cache is filled.
type List struct {
	Resource string
	At       time.Time
}

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// LastList returns the latest that a client asked for, or the zero value. Asking again for a kind that is not installed fills no cache, and does not count.
func (f *Front) LastList() List {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lastList
}

func (f *Front) noteList(r *http.Request) {
	query := r.URL.Query()
	info, err := requests.NewRequestInfo(r)
	if err != nil || info.Namespace != "" || query.Has("labelSelector") || query.Has("fieldSelector") {
		return
	}
	if info.Verb == "list" || (info.Verb == "watch" && query.Has("sendInitialEvents")) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if !f.uninstalled.Has(r.URL.Path) {
			f.lastList = List{info.Resource, time.Now()}
		}
	}
}

// noteInstalled follows which kinds the API server does not serve.
func (f *Front) noteInstalled(answer *http.Response) {
	path := answer.Request.URL.Path
	if info, err := requests.NewRequestInfo(answer.Request); err != nil || (info.Verb != "list" && info.Verb != "watch") {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch answer.StatusCode {
	case http.StatusNotFound:
		f.uninstalled.Insert(path)
	case http.StatusOK:
		f.uninstalled.Delete(path)
	}
}
