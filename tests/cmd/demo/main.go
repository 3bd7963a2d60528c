// Command demo runs the jobs of deploy/examples on a sandbox, and prints their timeline as it happens.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/credentials"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

const nodes = 4

func main() {
	timeout := flag.Duration("timeout", 3*time.Minute, "how long the demo may take")
	page := flag.Bool("page", screen.IsTerminal(os.Stdin) && screen.IsTerminal(os.Stdout), `end by serving "muster ui" until Enter`)
	flag.Parse()
	// The signals stay caught to the end, so that a second Ctrl-C cannot cut the clean-up short.
	untimed, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	ctx, cancel := context.WithTimeoutCause(untimed, *timeout, fmt.Errorf("not done after %v", *timeout))
	err := run(ctx, func(s *sandbox.Sandbox) error {
		if *page {
			return offerPage(untimed, s)
		}
		fmt.Println("On a terminal, the demo ends with a web page of the cluster; see docs/ui.md.")
		return nil
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo stopped:", cmp.Or(context.Cause(ctx), err))
		os.Exit(1)
	}
	cancel()
	stop()
}

func run(ctx context.Context, finish func(*sandbox.Sandbox) error) (err error) {
	dir, err := os.MkdirTemp("", "muster-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	heading("Starting Kubernetes and Muster, and nothing else, with %d simulated nodes of 8 GPUs", nodes)
	began := time.Now()
	s, err := sandbox.Start(ctx, sandbox.Options{Dir: dir, Nodes: nodes, Builtin: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	fmt.Printf("  Ready after %.1fs.\n", time.Since(began).Seconds())

	heading("Running the jobs of deploy/examples")
	if err := runJobs(ctx, s); err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) {
			printLogs(s.Dir)
		}
		return err
	}

	heading("Replaying the log: with no cluster, the same code must make the same decisions")
	if err := verifyReplay(ctx, s); err != nil {
		return err
	}
	return finish(s)
}

// printLogs shows what the services had to say, since their files are about to be removed.
func printLogs(dir sandbox.Dir) {
	for _, service := range slices.Sorted(maps.Keys(credentials.Writers)) {
		fmt.Fprintf(os.Stderr, "\nThe log of %s ends with:\n%s\n", service, dir.LogTail(service, 10))
	}
}

func verifyReplay(ctx context.Context, s *sandbox.Sandbox) error {
	muster := func(args ...string) ([]byte, error) {
		cmd := s.Command(ctx, "muster", args...)
		cmd.Dir, cmd.Stderr = string(s.Dir), os.Stderr
		output, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("muster %s: %w", args[0], err)
		}
		return output, nil
	}
	const file = "log.jsonl"
	fmt.Println("  $ muster export >", file)
	log, err := muster("export")
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.Path(file), log, 0o600); err != nil {
		return err
	}
	fmt.Println("  $ muster replay --verify", file)
	verdict, err := muster("replay", "--verify", file)
	if err != nil {
		return err
	}
	fmt.Printf("  %s\n\nTo try jobs of your own, see docs/sandbox.md.\n", bytes.TrimSpace(verdict))
	return nil
}
