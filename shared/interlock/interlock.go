// Package interlock says when Muster must not write to the cluster: while it is
// paused, and while Volcano's scheduler or controller runs.
//
// Every process asks Kubernetes itself, so the answer needs neither NATS nor another service.
package interlock

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Status is what stands in the way of writing.
type Status struct {
	// Known is unset until the cluster has been read. Nothing may be written before.
	Known bool
	// Pause is a sentence, or empty.
	Pause string
	// Volcano lists the objects that show it running, or is empty.
	Volcano string
}

// Clear reports whether Muster may write.
func (s Status) Clear() bool { return s == Status{Known: true} }

// Why says in a sentence or two what stands in the way, or is empty.
func (s Status) Why() string {
	if s.Volcano == "" {
		return s.Pause
	}
	return strings.TrimSpace("Muster writes nothing while Volcano runs: " + s.Volcano + ". " + s.Pause)
}

// Interlock follows the Status of a cluster.
type Interlock struct {
	client kubernetes.Interface
	probes []probe

	mu      sync.Mutex
	status  Status
	changed chan struct{}
}

// New returns an interlock that must be Run. The namespace is that of the pause switch.
func New(client kubernetes.Interface, namespace string) *Interlock {
	return &Interlock{client: client, probes: append(volcanoProbes(client), pauseProbe(client, namespace)), changed: make(chan struct{})}
}

// Status returns the present status, and a channel that is closed when there is another.
func (i *Interlock) Status() (Status, <-chan struct{}) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.status, i.changed
}

// VolcanoRuns reports whether the cluster is Volcano's for now.
func (i *Interlock) VolcanoRuns() bool {
	status, _ := i.Status()
	return status.Volcano != ""
}

// Await returns the first status, from the present one on, that is wanted.
func (i *Interlock) Await(ctx context.Context, wanted func(Status) bool) (Status, error) {
	for {
		status, changed := i.Status()
		if wanted(status) {
			return status, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return status, ctx.Err()
		}
	}
}

// Run watches until the context ends.
func (i *Interlock) Run(ctx context.Context) {
	var informers sync.WaitGroup
	defer informers.Wait()
	news := make(chan struct{}, 1)
	var stores []cache.Store
	var listed []cache.DoneChecker
	for _, p := range i.probes {
		store, informer := p.informer(news)
		stores = append(stores, store)
		listed = append(listed, informer.HasSyncedChecker())
		informers.Go(func() { informer.RunWithContext(ctx) })
	}
	slow := time.AfterFunc(5*time.Second, func() {
		slog.Warn("Not writing until Kubernetes says whether Volcano runs or Muster is paused; this needs list and watch on pods, deployments, leases and the ConfigMap " + PauseName)
	})
	cache.WaitFor(ctx, "", listed...)
	slow.Stop()
	for ctx.Err() == nil {
		var signs []*sign
		for _, store := range stores {
			for _, item := range store.List() {
				signs = append(signs, item.(*sign))
			}
		}
		status, lapse := i.statusOf(ctx, signs)
		i.set(status)
		select {
		case <-news:
		case <-lapse:
		case <-ctx.Done():
		}
	}
}

const (
	// maxNamed bounds the objects that a status lists.
	maxNamed = 4
	// recheck is how often an account's rights are asked about, since a change to them gives no sign.
	recheck = 5 * time.Second
)

// statusOf also returns a channel that fires when the same signs may give another status, if they ever can.
func (i *Interlock) statusOf(ctx context.Context, signs []*sign) (Status, <-chan time.Time) {
	status := Status{Known: true}
	var volcano []string
	var lapses []time.Time
	hasRights := map[types.NamespacedName]bool{}
	for _, s := range signs {
		switch {
		case s.pause != "":
			status.Pause = s.pause
		case s.account.Name != "":
			if _, asked := hasRights[s.account]; !asked {
				hasRights[s.account] = mayActAsVolcano(ctx, i.client, s.account)
			}
			lapses = append(lapses, time.Now().Add(recheck))
			if hasRights[s.account] {
				volcano = append(volcano, s.volcano)
			}
		case s.volcano != "" && s.until.IsZero():
			volcano = append(volcano, s.volcano)
		case s.volcano != "" && time.Now().Before(s.until):
			volcano = append(volcano, s.volcano)
			lapses = append(lapses, s.until)
		}
	}
	slices.Sort(volcano)
	status.Volcano = strings.Join(volcano[:min(len(volcano), maxNamed)], ", ")
	if len(lapses) == 0 {
		return status, nil
	}
	return status, time.After(time.Until(slices.MinFunc(lapses, time.Time.Compare)))
}

func (i *Interlock) set(status Status) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if status == i.status {
		return
	}
	if !status.Clear() {
		slog.Warn("Standing still", "why", status.Why())
	} else if i.status.Known {
		slog.Info("Free to write")
	}
	close(i.changed)
	i.status, i.changed = status, make(chan struct{})
}
