// Package chaos wears Muster down: Run breaks it again and again while jobs run, and Soak gives it a great
// many jobs. Both judge the outcome through the Kubernetes API alone. The checker shares no code with Muster.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

const (
	// nodes is few enough that jobs have to wait for each other.
	nodes = 8
	// patience bounds every wait. It is no claim about speed.
	patience = 2 * time.Minute
)

// Options say what a run does.
type Options struct {
	Faults, Jobs int
	// Only names the faults to choose from. Empty means all.
	Only []string
	// Seed fixes the faults, their targets and the jobs. It cannot fix their timing.
	Seed uint64
	// Dir gets the logs.
	Dir string
	// Out gets a line for each fault, and a table at the end.
	Out io.Writer
}

// run is one cluster under test.
type run struct {
	Options
	*site
	stack *stack
	dice  *rand.Rand
	// recoveries has, by fault, the times until a new job ran.
	recoveries map[string][]time.Duration
	// repairs has the same for the faults of nodes.
	repairs map[string][]repair
	// wideMPIJobs is read-locked by each while it lives.
	wideMPIJobs sync.RWMutex
}

// Run returns an error if a promise was broken, or if Muster did not recover.
func Run(ctx context.Context, options Options) error {
	r := &run{Options: options, dice: rand.New(rand.NewPCG(options.Seed, 0)), recoveries: map[string][]time.Duration{}, repairs: map[string][]repair{}}
	plan, err := planFaults(r.dice, options.Only, options.Faults)
	if err != nil {
		return err
	}
	cluster := sandbox.Options{Dir: options.Dir, Nodes: nodes, NodeLifecycle: true, NodeGrace: nodeGrace}
	return onSite(ctx, cluster, func(ctx context.Context, s *site) (err error) {
		r.site, r.stack = s, newStack(s.cluster)
		// By default it takes 10 events a second, and falls behind. One odd MPIJob in its sight would stop it for all.
		operator, err := s.start(ctx, "muster-sandbox", "mpi-operator", "--controller-queue-rate-limit=1000", "--namespace=default")
		if err != nil {
			return err
		}
		defer operator.Stop(0)
		defer func() { err = errors.Join(err, r.stack.down(context.WithoutCancel(ctx))) }()
		if err := r.stack.up(ctx); err != nil {
			return err
		}
		return errors.Join(r.play(ctx, plan), r.printSummary())
	})
}

// play submits a share of the jobs just before each fault, so that it strikes amid work.
func (r *run) play(ctx context.Context, plan []fault) error {
	playing, giveUp := context.WithCancel(ctx)
	defer giveUp()
	jobs, playing := errgroup.WithContext(playing)
	jobs.Go(func() error {
		finishBystanders, err := r.workload.startBystanders(playing)
		if err != nil {
			return err
		}
		ofNodes := slices.DeleteFunc(slices.Clone(plan), func(f fault) bool { return f.node == nil })
		var breaking sync.WaitGroup
		breaking.Add(1)
		jobs.Go(func() error { defer breaking.Done(); return r.breakNodes(playing, ofNodes) })
		submitted := 0
		for i, f := range plan {
			for ; submitted < r.Jobs*(i+1)/len(plan); submitted++ {
				j := randomJob(r.dice, submitted)
				jobs.Go(func() error { return r.live(playing, j) })
			}
			if f.node != nil {
				continue
			}
			time.Sleep(time.Duration(r.dice.IntN(200)) * time.Millisecond)
			if err := r.suffer(playing, i+1, f); err != nil {
				return fmt.Errorf("fault %d, %s: %w", i+1, f.name, err)
			}
		}
		breaking.Wait()
		time.AfterFunc(2*patience, giveUp) // a job that has not ended by then is lost
		return finishBystanders()
	})
	if err := jobs.Wait(); err != nil {
		return err
	}
	return r.stack.verifyReplay(ctx, r.Out)
}

func (r *run) live(ctx context.Context, j job) error {
	if j.kind == mpiJob && j.Workers == wide {
		r.wideMPIJobs.RLock()
		defer r.wideMPIJobs.RUnlock()
	}
	return r.workload.live(ctx, j)
}

// suffer returns once a fault has come and gone, a new job has run, and every container is ready again.
func (r *run) suffer(ctx context.Context, number int, f fault) error {
	if f.strikesOperator {
		r.wideMPIJobs.Lock()
		defer r.wideMPIJobs.Unlock()
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if f.riddenOut {
		return r.rideOut(ctx, func() error { return r.strike(ctx, number, f) })
	}
	return r.strike(ctx, number, f)
}

func (r *run) strike(ctx context.Context, number int, f fault) error {
	target, err := f.target(ctx, r)
	if err != nil {
		return err
	}
	began := time.Now()
	heal, err := f.inject(ctx, r, target)
	if err != nil {
		return err
	}
	if f.slowToInject {
		began = time.Now()
	}
	if f.lasts > 0 {
		time.Sleep(f.length(r.dice))
		if err := heal(); err != nil {
			return err
		}
		began = time.Now()
	}
	removeProbe, err := r.workload.probe(ctx, probeFor(f, target, number))
	if err != nil {
		return fmt.Errorf("striking %s: %w", target, err)
	}
	took := time.Since(began)
	r.recoveries[f.name] = append(r.recoveries[f.name], took)
	fmt.Fprintf(r.Out, "%s %4d  %-21s %-20s %5.1fs\n", began.Format(time.TimeOnly), number, f.name, target, took.Seconds())
	if f.lasts == 0 {
		if err := heal(); err != nil {
			return err
		}
	}
	return errors.Join(removeProbe(), r.stack.awaitReady(ctx))
}
