// Command bench times schedulers side by side, each load on a fresh bare sandbox, and prints one table.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/tests/gangcheck"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

func main() {
	var loadNames, schedulerNames, others, nativeOthers []string
	builtIn := slices.Concat(schedulers, jobRunners)
	command := &cobra.Command{
		Use:          "bench",
		Short:        "Time schedulers side by side, each load on a fresh bare sandbox",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			chosenLoads, loadsErr := choose(loads, loadNames)
			_, schedulersErr := choose(builtIn, schedulerNames)
			added, addedErr := parseSchedulers(others, false)
			addedNative, addedNativeErr := parseSchedulers(nativeOthers, true)
			if err := errors.Join(loadsErr, schedulersErr, addedErr, addedNativeErr); err != nil {
				return err
			}
			return compare(command.Context(), chosenLoads, schedulerNames, slices.Concat(added, addedNative))
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&loadNames, "loads", names(loads), "loads to run")
	flags.StringSliceVar(&schedulerNames, "schedulers", slices.Compact(slices.Sorted(slices.Values(names(builtIn)))), "built-in schedulers and operators to time")
	flags.StringArrayVar(&others, "add", nil, "also time `NAME=COMMAND`, a scheduler of Volcano's PodGroups; may be repeated")
	flags.StringArrayVar(&nativeOthers, "add-native", nil, "also time `NAME=COMMAND`, a scheduler of native PodGroups; may be repeated")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

// compare carries on past a run that fails, so that the table still shows the others.
func compare(ctx context.Context, loads []load, wanted []string, added []scheduler) error {
	var rows []row
	var failures []error
	for _, l := range loads {
		for _, s := range contestants(l, wanted, added) {
			if ctx.Err() != nil {
				break
			}
			fmt.Fprintf(os.Stderr, "timing %s on the %s load\n", s.name, l.name)
			result, err := measure(ctx, l.value, s.value)
			if err != nil {
				failures = append(failures, fmt.Errorf("%s on the %s load: %w", s.name, l.name, err))
			}
			rows = append(rows, row{load: l.name, scheduler: s.name, result: result, failed: err != nil})
		}
	}
	return errors.Join(printTable(os.Stdout, rows), errors.Join(failures...), ctx.Err())
}

// measure keeps the directory of a run that fails, for its logs.
func measure(ctx context.Context, l gangcheck.Load, s gangcheck.Scheduler) (gangcheck.Result, error) {
	dir, err := os.MkdirTemp("", "muster-bench-")
	if err != nil {
		return gangcheck.Result{}, err
	}
	result, err := measureIn(ctx, dir, l, s)
	if err != nil && ctx.Err() == nil {
		return result, fmt.Errorf("%w (the logs are in %s)", err, dir)
	}
	return result, errors.Join(err, os.RemoveAll(dir))
}

func measureIn(ctx context.Context, dir string, l gangcheck.Load, s gangcheck.Scheduler) (result gangcheck.Result, err error) {
	cluster, err := sandbox.Start(ctx, sandbox.Options{Dir: dir, Bare: true})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	log, err := os.Create(cluster.LogFile("scheduler"))
	if err != nil {
		return result, err
	}
	defer log.Close()
	s.Output = log
	s.Env = []string{"BIN=" + cluster.Bin, "DATA_DIR=" + cluster.Path("scheduler-data")}
	if l.Flavour == gangcheck.Preempt {
		s.Env = append(s.Env, "EVICT=--evict")
	}
	return l.Run(ctx, cluster.Kubeconfig, s)
}
