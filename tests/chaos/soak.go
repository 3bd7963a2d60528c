package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

const (
	soakNodes = 32
	// laps is how often the process is looked at, and atOnce how many jobs are under way in between.
	laps, atOnce = 40, 64
)

// Soak lets jobs come and go under one "muster run", and returns an error if the process keeps growing.
func Soak(ctx context.Context, dir string, jobs int, out io.Writer) error {
	return onSite(ctx, sandbox.Options{Dir: dir, Nodes: soakNodes}, func(ctx context.Context, s *site) error {
		// Checkpoints come often, so that the log reaches its bound in the first laps.
		muster, err := s.start(ctx, "muster", "run", "--run-kinds=all", "--checkpoint-kib=1024",
			"--data-dir", s.cluster.Path(soakData), "--health-listen=127.0.0.1:0")
		if err != nil {
			return err
		}
		defer muster.Stop(0)
		address, err := s.awaitMuster(ctx)
		if err != nil {
			return err
		}
		var footprints []footprint
		dice := rand.New(rand.NewPCG(0, 0))
		fmt.Fprintln(out, row("jobs", func(f figure) string { return string(f) }))
		for lap := range laps {
			from, to := jobs*lap/laps, jobs*(lap+1)/laps
			if err := s.runLap(ctx, dice, from, to); err != nil {
				return err
			}
			now, err := s.measure(ctx, address)
			if err != nil {
				return err
			}
			footprints = append(footprints, now)
			fmt.Fprintln(out, row(fmt.Sprint(to), func(f figure) string { return fmt.Sprintf("%.0f", now[f]) }))
		}
		return checkSteady(footprints)
	})
}

// runLap returns when the jobs with these numbers have ended, and their pods have gone.
func (s *site) runLap(ctx context.Context, dice *rand.Rand, from, to int) error {
	lives, living := errgroup.WithContext(ctx)
	lives.SetLimit(atOnce)
	for number := from; number < to && living.Err() == nil; number++ {
		j := briefJob(dice, number)
		lives.Go(func() error {
			ctx, cancel := context.WithTimeout(living, patience)
			defer cancel()
			return s.workload.live(ctx, j)
		})
	}
	if err := lives.Wait(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return persist(ctx, func() error {
		pods, err := s.workload.kube.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{Limit: 1})
		if err == nil && len(pods.Items) > 0 {
			err = errors.New("a pod has outlived its job: " + pods.Items[0].Name)
		}
		return err
	})
}
