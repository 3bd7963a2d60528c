package natsserver

import (
	"context"
	"log/slog"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// elbowRoom is the free disk that a server needs to start again: a few of its blocks.
const elbowRoom = 32 << 20

// revive restarts the server after each time that its disk was full. NATS itself would never write again.
func (s *Server) revive(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.logs.diskFull:
		}
		slog.Error("The disk is full. NATS stops, and starts again once there is room", "directory", s.options.DataDir, "neededMiB", elbowRoom>>20)
		s.shutDown()
		_ = wait.PollUntilContextCancel(ctx, time.Second, false, func(context.Context) (bool, error) {
			if freeBytes(s.options.DataDir) < elbowRoom {
				return false, nil
			}
			err := s.launch()
			if err != nil {
				slog.Error("NATS did not start again", "error", err)
			}
			return err == nil, nil
		})
	}
}

// freeBytes is zero for a disk that cannot be read.
func freeBytes(dir string) float64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil {
		return 0
	}
	return float64(disk.Bavail) * float64(disk.Bsize)
}
