package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/muster-scheduler/muster/internal/shadow"
	"github.com/muster-scheduler/muster/shared/health"
)

func shadowCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "shadow", Short: "Report where Muster would have decided otherwise than Volcano", Args: cobra.NoArgs,
		Long: "Decide beside Volcano without acting, and print a line for each gang that Muster would have treated otherwise.\n\n" +
			"It only lists and watches the cluster of KUBECONFIG, and needs no NATS, lease, webhook or disk.",
	}
	deciders := slices.DeleteFunc(slices.Clone(catalogue), func(e entry) bool { return e.command != "gang-admission" && e.command != "allocator" })
	p := newProcess(command.Flags(), deciders...)
	command.Flag("namespace").Hidden = true
	patience := command.Flags().Duration("patience", 30*time.Second, "how long Volcano may take to do what Muster would have done at once")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *patience < time.Second {
			return errors.New("--patience must be at least 1s, which is Volcano's period")
		}
		clients, err := connectKubernetes()
		if err != nil {
			return err
		}
		out := command.OutOrStdout()
		s := shadow.New(coresOf(deciders), p.settings, *patience, func(difference shadow.Difference) { fmt.Fprintln(out, difference) })
		var listed atomic.Bool
		var board health.Board
		ready := func() error {
			if err := board.Err(); err != nil || listed.Load() {
				return err
			}
			return errors.New("the cluster has yet to be listed")
		}
		group, ctx := errgroup.WithContext(command.Context())
		if p.healthListen != "" {
			group.Go(func() error { return serveHealth(ctx, p.healthListen, ready, http.NotFoundHandler()) })
		}
		s.Watch(ctx, clients, &board, out, func() {
			slog.Info("Ready")
			listed.Store(true)
		})
		return group.Wait()
	}
	return command
}
