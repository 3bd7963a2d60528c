package sandbox

import (
	"context"
	"errors"
	"time"

	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

// Slow replaces the conditions under which Muster's services reach the API server. The zero value makes it fast again.
func (e Env) Slow(ctx context.Context, conditions front.Conditions) error {
	remote, err := e.front()
	if err != nil {
		return err
	}
	return remote.Set(ctx, conditions)
}

// Stall holds the services' requests, answers and watch events from now until the time is up, and returns at once.
// It replaces an earlier stall, so a length of zero ends one.
func (e Env) Stall(ctx context.Context, length time.Duration) error {
	remote, err := e.front()
	if err != nil {
		return err
	}
	return remote.Stall(ctx, length)
}

func (e Env) front() (front.Remote, error) {
	if e.FrontKubeconfig == "" {
		return front.Remote{}, errors.New(FrontVariable + " is not set: only a sandbox that was started with --api-front, or another --api flag, can be slowed")
	}
	config, err := LoadKubeconfig(e.FrontKubeconfig)
	return front.Remote{Config: config}, err
}
