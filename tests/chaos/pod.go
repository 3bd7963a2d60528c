package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
)

// As in Kubernetes, each process has an idle container beside it, which keeps its address and its disk while it is down.
func podOf(name string) string { return name + "-pod" }

const (
	// diskSize is that of a NATS server's disk, which is in memory so that it can be filled without harm.
	diskSize = "256m"
	disk     = "/disk"
	dataDir  = disk + "/log"
	ballast  = disk + "/ballast"
)

// InPod is what this program does inside such a container.
func InPod(ctx context.Context, verb string, seed uint64) error {
	switch verb {
	case "idle":
		<-ctx.Done()
		return nil
	case "fill":
		return fill()
	case "free":
		return os.Remove(ballast)
	case "wipe":
		return os.RemoveAll(dataDir)
	case "flip":
		return flip(dataDir, rand.New(rand.NewPCG(seed, 0)))
	}
	return fmt.Errorf("%q is none of idle, fill, free, wipe and flip", verb)
}

func fill() error {
	file, err := os.Create(ballast)
	if err != nil {
		return err
	}
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if errors.Is(err, syscall.ENOSPC) {
		return nil
	}
	return err
}

func (s *stack) inPods(ctx context.Context, t target, args ...string) (failures error) {
	for _, name := range t {
		_, err := s.exec(ctx, podOf(name), append([]string{"/chaos", "pod"}, args...)...)
		failures = errors.Join(failures, err)
	}
	return failures
}
