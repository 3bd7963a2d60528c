package main

import (
	"context"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
	"github.com/muster-scheduler/muster/tests/sandbox/upstream"
)

// partCommands are the hidden subcommands through which the sandbox runs each part as its own process.
func partCommands() []*cobra.Command {
	commands := []*cobra.Command{
		etcdCommand(),
		apiServerCommand(),
		kubeletCommand(),
		managerCommand("controllers", upstream.RunControllers),
		managerCommand("claim-controllers", upstream.RunClaimControllers),
		nodeControllersCommand(),
		mpiOperatorCommand(),
		controllerCommand("training-operator", upstream.RunTrainingOperator),
	}
	for _, command := range commands {
		command.Hidden = true
	}
	return commands
}

func etcdCommand() *cobra.Command {
	var address, dataDir string
	command := &cobra.Command{
		Use: "etcd",
		RunE: func(command *cobra.Command, _ []string) error {
			return upstream.RunEtcd(command.Context(), address, dataDir)
		},
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:0", "address for clients")
	command.Flags().StringVar(&dataDir, "data-dir", "", "directory for the data")
	return command
}

func apiServerCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "kube-apiserver",
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, flags []string) error { return upstream.RunAPIServer(flags) },
	}
}

func kubeletCommand() *cobra.Command {
	options := kubelet.Options{CheckFit: upstream.CheckFit}
	command := controllerCommand("kubelet", func(ctx context.Context, config *rest.Config, ready func()) error {
		return kubelet.Run(ctx, config, options, ready)
	})
	command.Flags().IntVar(&options.Nodes, "nodes", 0, "simulated nodes")
	command.Flags().DurationVar(&options.Heartbeat, "heartbeat", 0, "how often a node renews its Lease; 0 for never")
	return command
}

func nodeControllersCommand() *cobra.Command {
	var grace time.Duration
	command := managerCommand("node-controllers", func(ctx context.Context, config *rest.Config, ready func()) error {
		return upstream.NodeGrace(grace).RunControllers(ctx, config, ready)
	})
	command.Flags().DurationVar(&grace, "node-grace", time.Duration(upstream.DefaultNodeGrace), "how long a node may be silent")
	return command
}

// managerCommand runs controllers of Kubernetes' own.
func managerCommand(name string, run controller) *cobra.Command {
	command := controllerCommand(name, run)
	command.PreRunE = func(*cobra.Command, []string) error { return emulated().SetFeatureGates() }
	return command
}

func emulated() upstream.Emulated { return upstream.Emulated(os.Getenv(sandbox.EmulatedVariable)) }

func mpiOperatorCommand() *cobra.Command {
	operator := upstream.NewMPIOperator()
	command := controllerCommand("mpi-operator", operator.Run)
	command.Flags().AddGoFlagSet(operator.Flags)
	return command
}

// controller works on a cluster until the context ends, and calls ready once it has started.
type controller func(ctx context.Context, config *rest.Config, ready func()) error

// controllerCommand gives a controller the same face as Muster's services: KUBECONFIG and /readyz.
func controllerCommand(name string, run controller) *cobra.Command {
	var healthAddress string
	command := &cobra.Command{
		Use: name,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := sandbox.LoadKubeconfig(os.Getenv("KUBECONFIG"))
			if err != nil {
				return err
			}
			ready, err := serveReadiness(command.Context(), healthAddress)
			if err != nil {
				return err
			}
			config.UserAgent = name // shows in managedFields, and so says who wrote what
			return run(command.Context(), config, ready)
		},
	}
	command.Flags().StringVar(&healthAddress, "health-listen", "127.0.0.1:0", "address for /readyz")
	return command
}

// serveReadiness answers /readyz with 503 until ready is called, and then with 200.
func serveReadiness(ctx context.Context, address string) (ready func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	var isReady atomic.Bool
	routes := http.NewServeMux()
	routes.HandleFunc("GET /readyz", func(response http.ResponseWriter, _ *http.Request) {
		if !isReady.Load() {
			response.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Second}
	go func() { _ = server.Serve(listener) }()
	return func() { isReady.Store(true) }, nil
}
