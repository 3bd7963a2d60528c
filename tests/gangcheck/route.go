package gangcheck

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

// reroute puts a front between the scheduler and the API server, if the load has conditions for one.
// The load's own requests stay direct.
func (t *trial) reroute(ctx context.Context) (restore func(), err error) {
	if t.API == (front.Conditions{}) {
		return func() {}, nil
	}
	config, err := sandbox.LoadKubeconfig(t.kubeconfig)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gangcheck-")
	if err != nil {
		return nil, err
	}
	proxy, err := front.Start(ctx, config, "127.0.0.1")
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	restore = func() {
		proxy.Stop()
		os.RemoveAll(dir)
	}
	t.kubeconfig = filepath.Join(dir, "kubeconfig")
	if err = errors.Join(proxy.Set(t.API), proxy.WriteKubeconfig(config.BearerToken, t.kubeconfig)); err != nil {
		restore()
	}
	return restore, err
}
