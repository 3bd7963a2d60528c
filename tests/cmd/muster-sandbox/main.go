// Command muster-sandbox runs a throw-away Kubernetes cluster with Muster in it, on loopback.
// docs/sandbox.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/options"
	"github.com/muster-scheduler/muster/tests/sandbox/boot"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
	"github.com/muster-scheduler/muster/tests/sandbox/upstream"
)

// usualToleration is that of a real cluster.
const usualToleration = 300 * time.Second

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	config := boot.Config{Settings: events.DefaultSettings()}
	var operators string
	var withFront bool
	var conditions front.Conditions
	command := &cobra.Command{
		Use:   "muster-sandbox --dir DIR",
		Short: "Run a throw-away Kubernetes cluster with Muster in it",
		Long: `Run a throw-away Kubernetes cluster with Muster and the Kubeflow operators in it, on loopback.

When all is ready, DIR/env appears: a shell file that exports KUBECONFIG and MUSTER_NATS_URL.
Each part writes DIR/NAME.log and DIR/NAME.pid. SIGTERM or Ctrl-C stops everything.`,
		Args:              cobra.NoArgs,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if operators != "builtin" && operators != "stock" {
				return fmt.Errorf("--operators is %q, and must be builtin or stock", operators)
			}
			config.Builtin = operators == "builtin"
			if withFront || conditions != (front.Conditions{}) {
				config.Front = &conditions
			}
			if err := errors.Join(checkFlags(config), conditions.Validate()); err != nil {
				return err
			}
			if config.Self, err = os.Executable(); err != nil {
				return err
			}
			if config.Muster == "" {
				config.Muster = filepath.Join(filepath.Dir(config.Self), "muster")
			}
			return boot.Run(command.Context(), config)
		},
	}
	flags := command.Flags()
	flags.StringVar(&config.Dir, "dir", "", "directory for the sandbox's files; an earlier sandbox's data in it is discarded")
	flags.IntVar(&config.Nodes, "nodes", 0, "simulated nodes, with 8 GPUs each")
	flags.BoolVar(&config.Bare, "bare", false, "start only Kubernetes and the CRDs: no operators, NATS or Muster")
	flags.StringVar(&operators, "operators", "stock", "`who` runs the Kubeflow kinds: builtin (Muster's job-controller) or stock (their own operators)")
	flags.BoolVar(&config.ClaimControllers, "claim-controllers", false, "also run the volume binder, and the controllers that make ephemeral claims and ResourceClaims")
	flags.AddFlagSet(options.Flags(&config.Settings))
	flags.BoolVar(&config.LeastPrivilege, "least-privilege", false, "run each service with only the chart's rights, in Kubernetes and in NATS")
	flags.StringVar(&config.ServeAs, "serve-as", "", "leave NATS and Muster to other machines: serve Kubernetes on every address, as `HOST:PORT`, and write DIR/accounts/SERVICE/kubeconfig")
	flags.StringVar(&config.Muster, "muster", "", "the muster binary (default: the one beside this program)")
	flags.BoolVar(&config.KubeScheduler, "kube-scheduler", false, "also run kube-scheduler, for the pods of default-scheduler")
	flags.BoolVar(&config.NodeLifecycle, "node-lifecycle", false, "also run the controllers that notice a silent node, and evict its pods")
	flags.DurationVar(&config.NodeGrace, "node-grace", time.Duration(upstream.DefaultNodeGrace), "how long a node may be silent before it loses Ready; heartbeats and those controllers keep pace")
	flags.DurationVar(&config.NodeToleration, "node-toleration", usualToleration, "how long a pod tolerates a node that is not Ready, unless it says otherwise")
	flags.BoolVar(&withFront, "api-front", false, "put a proxy between Muster's services and the API server, for the slow and stall commands; the other --api flags imply it")
	flags.AddFlagSet(conditions.Flags())
	flags.StringVar(&config.EmulatedVersion, "emulated-version", "", "have the API server behave as this older Kubernetes, such as 1.34")
	command.AddCommand(schedulerCommand(), slowCommand(), stallCommand())
	command.AddCommand(partCommands()...)
	return command
}

func checkFlags(config boot.Config) error {
	switch {
	case config.Dir == "":
		return errors.New("--dir is required")
	case config.Nodes < 0:
		return errors.New("--nodes cannot be negative")
	case config.NodeGrace < time.Second:
		return errors.New("--node-grace must be at least 1s")
	case config.NodeToleration < 0 || config.NodeToleration%time.Second != 0:
		return errors.New("--node-toleration must be zero or more whole seconds")
	case !config.NodeLifecycle && (config.NodeGrace != time.Duration(upstream.DefaultNodeGrace) || config.NodeToleration != usualToleration):
		return errors.New("--node-grace and --node-toleration need --node-lifecycle")
	case config.Bare && !events.Same(config.Settings, events.DefaultSettings()):
		return errors.New("the settings are for Muster's services, which --bare does not start")
	case config.LeastPrivilege && (config.Bare || config.ServeAs != ""):
		return errors.New("--least-privilege is for Muster's services, which --bare and --serve-as do not start")
	case config.Front != nil && config.ServeAs != "":
		return errors.New("the --api flags put a proxy on loopback, which the machines of --serve-as cannot reach")
	case config.Bare && config.Builtin:
		return errors.New("--operators builtin is for Muster's job-controller, which --bare does not start")
	}
	return nil
}
