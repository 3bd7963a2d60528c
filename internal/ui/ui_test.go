package ui_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ui"
	"github.com/muster-scheduler/muster/shared/natsserver/natstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runMuster stands in for "muster run": it serves a data directory on a new port, and logs a queue.
func runMuster(t *testing.T, dir, queue string) (stop func()) {
	t.Helper()
	log := natstest.Serve(t, dir)
	must(t, log.Writer(events.Watcher).Append(t.Context(), 0, &events.Queue{Object: events.Object{UID: types.UID(queue), Name: queue}}, &events.Synced{}))
	return log.Stop
}

func follow(t *testing.T, source history.Source) *ui.Server {
	t.Helper()
	log, err := history.Open(t.Context(), source)
	must(t, err)
	t.Cleanup(log.Close)
	must(t, log.Keep(t.Context()))
	server, ended := ui.NewServer(), make(chan error, 1)
	go func() { ended <- server.Follow(t.Context(), log) }()
	select {
	case err := <-ended:
		t.Fatal(err)
	case <-server.Loaded():
	}
	t.Cleanup(func() { must(t, <-ended) })
	return server
}

func ask(t *testing.T, handler http.Handler, method, target string) *httptest.ResponseRecorder {
	t.Helper()
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), method, target, nil))
	return response
}

func awaitView(t *testing.T, server *ui.Server, words ...string) {
	t.Helper()
	var view string
	err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		view = ask(t, server.Handler(ui.Hosts{}), http.MethodGet, "http://localhost/api/view").Body.String()
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(view, word) }), nil
	})
	if err != nil {
		t.Fatalf("the view lacks one of %q: %s", words, view)
	}
}

func TestPageOutlastsARestartOfMuster(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	stop := runMuster(t, dir, "before")
	server := follow(t, history.Source{DataDir: dir})
	awaitView(t, server, `"live":true`, "before")
	stop()
	awaitView(t, server, "cannot be read", "before")
	runMuster(t, dir, "after")
	awaitView(t, server, `"notice":""`, "before", "after")
}

func TestPageLeavesAnIdleDirectoryFree(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	runMuster(t, dir, "before")()
	server := follow(t, history.Source{DataDir: dir})
	runMuster(t, dir, "after")
	awaitView(t, server, `"live":false`, "before")
}

func TestDamagedExportIsRefused(t *testing.T) {
	log, err := history.Open(t.Context(), history.Source{File: "-", Stdin: strings.NewReader("{")})
	must(t, err)
	if err := ui.NewServer().Follow(t.Context(), log); err == nil || !strings.Contains(err.Error(), "line 1") {
		t.Errorf("got %v, want an error with the line", err)
	}
}

func TestRequests(t *testing.T) {
	dir := t.TempDir()
	runMuster(t, dir, "team")
	server := follow(t, history.Source{DataDir: dir})
	loopback, public := server.Handler(ui.Hosts{}), server.Handler(ui.Hosts{AnyAddress: true, Names: []string{"muster.example"}})
	for _, c := range []struct {
		handler        http.Handler
		method, target string
		want           int
	}{
		{loopback, "GET", "127.0.0.1:7420/", http.StatusOK},
		{loopback, "GET", "[::1]:7420/main.js", http.StatusOK},
		{loopback, "GET", "muster.example/api/view", http.StatusForbidden},
		{loopback, "GET", "192.0.2.1/api/view", http.StatusForbidden},
		{public, "GET", "192.0.2.1/api/view", http.StatusOK},
		{public, "GET", "Muster.example:80/api/view", http.StatusOK},
		{public, "GET", "other.example/api/view", http.StatusForbidden},
		{loopback, "POST", "localhost/api/view", http.StatusMethodNotAllowed},
		{loopback, "GET", `localhost/api/view?query={"at":1,"span":9000000000000000000,"offset":9000000000000000000,"limit":5}`, http.StatusOK},
		{loopback, "GET", `localhost/api/view?query={"offset":-1}`, http.StatusBadRequest},
		{loopback, "GET", `localhost/api/view?query={"limit":100000}`, http.StatusBadRequest},
		{loopback, "GET", `localhost/api/nodes?query={`, http.StatusBadRequest},
		{loopback, "GET", `localhost/api/explanation?query={"gang":"none"}`, http.StatusUnprocessableEntity},
	} {
		if response := ask(t, c.handler, c.method, "http://"+c.target); response.Code != c.want {
			t.Errorf("%s %s gives %d, want %d: %s", c.method, c.target, response.Code, c.want, response.Body)
		}
	}
}
