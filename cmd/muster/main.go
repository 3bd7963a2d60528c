// Command muster is a gang scheduler for Kubernetes: its services, and the tools that read their log.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/muster-scheduler/muster/internal/screen"
)

func main() {
	klog.SetSlogLogger(slog.Default())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(conclude(rootCommand().ExecuteContext(ctx), os.Stderr))
}

// conclude reports an error, and returns the exit status.
func conclude(err error, stderr io.Writer) int {
	if answer, isAnswer := errors.AsType[exitError](err); isAnswer || err == nil {
		return answer.status
	}
	fmt.Fprintln(stderr, "muster:", screen.CleanLines(err.Error()))
	return 1
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "muster",
		Short:         "An event-driven gang scheduler for distributed training on Kubernetes",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(runCommand(), natsCommand(), statusCommand(), explainCommand(), planCommand(), exportCommand(), replayCommand(), uiCommand())
	root.AddCommand(doctorCommand(), shadowCommand(), pauseCommand(), resumeCommand(), clearFaultsCommand(), cleanupCommand())
	for _, service := range catalogue {
		root.AddCommand(serviceCommand(service))
	}
	root.AddCommand(credentialsCommand(), installCRDsCommand(), probeCommand(), versionCommand())
	asPlugin(root)
	return root
}
