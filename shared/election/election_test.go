package election_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/health"
)

// delay says how long a process's request takes to reach the API server. All times here are simulated.
type delay func(process string, writes bool) time.Duration

// server keeps one Lease as the API server does.
type server struct {
	mu       sync.Mutex
	lease    *coordinationv1.Lease
	versions int
	delay    delay
}

func (s *server) slow(d delay) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delay = d
}

type client struct {
	coordinationclient.LeaseInterface
	*server
	process string
}

var leases = coordinationv1.Resource("leases")

func (c client) serve(ctx context.Context, writes bool, answer func() error) (*coordinationv1.Lease, error) {
	c.mu.Lock()
	wait := c.delay(c.process, writes)
	c.mu.Unlock()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	err := answer()
	return c.lease.DeepCopy(), err
}

func (c client) store(lease *coordinationv1.Lease) {
	c.versions++
	c.lease, lease.ResourceVersion = lease, fmt.Sprint(c.versions)
}

func (c client) Get(ctx context.Context, name string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	return c.serve(ctx, false, func() error {
		if c.lease == nil {
			return apierrors.NewNotFound(leases, name)
		}
		return nil
	})
}

func (c client) Create(ctx context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return c.serve(ctx, true, func() error {
		if c.lease != nil {
			return apierrors.NewAlreadyExists(leases, lease.Name)
		}
		c.store(lease)
		return nil
	})
}

func (c client) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	return c.serve(ctx, true, func() error {
		if lease.ResourceVersion != c.lease.ResourceVersion {
			return apierrors.NewConflict(leases, lease.Name, errors.New("it has changed"))
		}
		if options.DryRun == nil {
			c.store(lease)
		}
		return nil
	})
}

// pair is a leader and a standby.
type pair struct {
	server
	leader, standby *election.Campaign
	term            context.Context
	board           health.Board
}

func steady(latency time.Duration) delay { return func(string, bool) time.Duration { return latency } }

func withPair(t *testing.T, play func(*testing.T, *pair)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p := &pair{server: server{delay: steady(time.Millisecond)}}
		follow := func(process string, board *health.Board) *election.Campaign {
			return election.Candidate{Leases: client{server: &p.server, process: process}, Identity: process, Health: board}.Follow(t.Context(), events.Allocator)
		}
		p.leader = follow("leader", &p.board)
		p.term, _ = p.leader.Win(t.Context())
		p.standby = follow("standby", &health.Board{})
		if p.standbyLeadsWithin(t, 10*time.Second) {
			t.Fatal("the standby took a lease that was renewed")
		}
		play(t, p)
		election.Resign(p.leader, p.standby)
	})
}

func (p *pair) standbyLeadsWithin(t *testing.T, limit time.Duration) bool {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	_, err := p.standby.Win(ctx)
	return err == nil
}

func TestSlowAPIServerChangesNoLeader(t *testing.T) {
	stall := func(length time.Duration, reads bool) delay {
		end := time.Now().Add(length)
		return func(_ string, writes bool) time.Duration {
			if !writes && !reads {
				return time.Millisecond
			}
			return max(0, time.Until(end)) + time.Millisecond
		}
	}
	for seed := range uint64(60) {
		dice := rand.New(rand.NewPCG(seed, 0))
		length := time.Duration(dice.Int64N(int64(40 * time.Second)))
		for name, slow := range map[string]func() delay{
			"a stall":           func() delay { return stall(length, true) },
			"a stall of writes": func() delay { return stall(length, false) },
			"steady latency":    func() delay { return steady(length / 8) },
			"a few slow requests": func() delay {
				return func(string, bool) time.Duration {
					if dice.IntN(100) == 0 {
						return 6 * time.Second
					}
					return 20 * time.Millisecond
				}
			},
		} {
			withPair(t, func(t *testing.T, p *pair) { //nolint:thelper // it is the test
				time.Sleep(length % time.Second)
				p.slow(slow())
				if p.standbyLeadsWithin(t, 2*time.Minute) || p.term.Err() != nil {
					t.Errorf("seed %d: %s of %s changed the leader", seed, name, length)
				}
			})
		}
	}
}

func TestLeaderThatIsCutOffIsReplacedAndWritesNoMore(t *testing.T) {
	for latency, limit := range map[time.Duration]time.Duration{time.Millisecond: 5 * time.Second, 3100 * time.Millisecond: 30 * time.Second} {
		withPair(t, func(t *testing.T, p *pair) { //nolint:thelper // it is the test
			p.slow(func(process string, _ bool) time.Duration {
				return map[string]time.Duration{"leader": time.Hour, "standby": latency}[process]
			})
			if !p.standbyLeadsWithin(t, limit) {
				t.Errorf("at %s a request, the standby does not lead after %s", latency, limit)
			}
			permit := make(chan error, 1)
			go func() { permit <- p.leader.Permit(p.term) }()
			time.Sleep(2 * health.Grace)
			if err := p.board.Err(); err == nil || !strings.Contains(err.Error(), "does not answer") {
				t.Errorf("the leader's health is %v", err)
			}
			p.slow(steady(time.Millisecond))
			if err := <-permit; err == nil || p.term.Err() == nil {
				t.Errorf("the old leader's permit is %v, and its term %v", err, p.term.Err())
			}
			time.Sleep(time.Minute)
			if lease, _ := (client{server: &p.server}).Get(t.Context(), "", metav1.GetOptions{}); *lease.Spec.HolderIdentity != "standby" {
				t.Errorf("the lease is %+v", lease.Spec)
			}
		})
	}
}

func TestLeaderThatResignsIsReplacedAtOnce(t *testing.T) {
	withPair(t, func(t *testing.T, p *pair) { //nolint:thelper // it is the test
		election.Resign(p.leader)
		if !p.standbyLeadsWithin(t, 500*time.Millisecond) {
			t.Error("the standby does not lead")
		}
	})
}
