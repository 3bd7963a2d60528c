package main

import (
	"bufio"
	"context"
	"embed"
	"fmt"
	"os"
	"time"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/child"
)

//go:embed backlog.yaml
var backlog embed.FS

// offerPage serves "muster ui" until Enter or Ctrl-C, with jobs that give it something to show.
func offerPage(ctx context.Context, s *sandbox.Sandbox) error {
	heading("Opening the page, with more jobs than there is room for")
	objects, err := sandbox.ReadManifest(backlog, "backlog.yaml")
	if err != nil {
		return err
	}
	if err := s.Create(ctx, objects...); err != nil {
		return err
	}
	fmt.Println("  $ muster ui")
	cmd := s.Command(context.WithoutCancel(ctx), "muster", "ui", "--listen", "127.0.0.1:0")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	fmt.Print("  Click a job that waits, and drag the slider back. Enter ends the demo.\n  ")
	page, err := child.Start(cmd)
	if err != nil {
		return err
	}
	entered := make(chan struct{})
	go func() {
		bufio.NewScanner(os.Stdin).Scan()
		close(entered)
	}()
	select {
	case <-ctx.Done():
	case <-entered:
	case <-page.Exited():
		return fmt.Errorf("muster ui ended: %w", page.Err())
	}
	page.Stop(5 * time.Second)
	return nil
}
