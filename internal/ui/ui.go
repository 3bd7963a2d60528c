// Package ui serves a read-only page about a log: gangs over time, queues, nodes and explanations.
// The server selects and sums up, so that the browser gets only what it shows.
package ui

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"sync"

	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ui/chronicle"
)

//go:embed page
var files embed.FS

// Server answers the page's questions. Follow gives it the log.
type Server struct {
	// loaded is closed once there is something to show.
	loaded chan struct{}
	// explaining admits one explanation at a time, since each has a copy of the cluster.
	explaining chan struct{}

	mu        sync.RWMutex
	log       *history.Log
	chronicle *chronicle.Chronicle
	// lost says why a live log cannot be followed at present.
	lost error
}

// NewServer returns a server that has no log yet.
func NewServer() *Server {
	return &Server{loaded: make(chan struct{}), explaining: make(chan struct{}, 1)}
}

// Loaded is closed when the log has been read to its end. The Handler must not be used before.
func (s *Server) Loaded() <-chan struct{} { return s.loaded }

// Handler serves the page under the given hosts.
func (s *Server) Handler(hosts Hosts) http.Handler {
	page, _ := fs.Sub(files, "page") // the name is valid
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(page))
	routes.Handle("GET /api/view", answering(s.view))
	routes.Handle("GET /api/nodes", answering(s.nodes))
	routes.Handle("GET /api/story", answering(s.story))
	routes.Handle("GET /api/explanation", answering(s.explanation))
	return hosts.guard(routes)
}

// answering takes a query, and gives the answer, as JSON.
func answering[Answer any](answer func(context.Context, query) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		q, err := parseQuery(request.FormValue("query"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		result, err := answer(request.Context(), q)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result) // the browser has left
	}
}
