package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"runtime/debug"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/runkinds"
	"github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/services/launchergate"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/options"
	"github.com/muster-scheduler/muster/shared/runner"
	"github.com/muster-scheduler/muster/shared/webhook"
)

const natsURLVariable = "MUSTER_NATS_URL"

// heapSlack is by how many percent the heap grows between collections. Go's default of 100 suits
// a program that is short of CPU; a service here is mostly idle, and holds a whole cluster.
const heapSlack = 50

// entry is a service as the command line offers it.
type entry struct {
	command, summary string
	service          func() runner.Service
	// webhook is set for a service that has one.
	webhook func(*process, *kube.Clients) webhook.Configuration
}

// catalogue starts with the watcher, so that in one process no other service leads over stale facts.
var catalogue = []entry{
	{command: "watcher", summary: "Turn Kubernetes objects into facts", service: watcher.Service},
	{command: "gang-admission", summary: "Admit PodGroups and keep their status", service: gangadmission.Service},
	{command: "allocator", summary: "Place and bind whole gangs", service: func() runner.Service { return allocator.Service(watcher.ProjectPromised, watcher.Project) }},
	{command: "launcher-gate", summary: "Hold MPI launchers until their workers are Ready", service: launchergate.Service, webhook: gateWebhook},
	{command: "job-controller", summary: "Run Volcano Jobs, and the Kubeflow kinds of --run-kinds", service: jobcontroller.Service, webhook: jobsWebhook},
}

// process is the services of one command, and its settings.
type process struct {
	entries []entry

	namespace, healthListen string
	webhook                 webhook.Options
	checkpointKiB, replicas int
	settings                events.Settings
	runKinds                runkinds.Flag
}

func newProcess(flags *pflag.FlagSet, entries ...entry) *process {
	p := &process{entries: entries, replicas: 1, settings: events.DefaultSettings()}
	flags.StringVar(&p.namespace, "namespace", "kube-system", "namespace of Muster's own objects, such as the leader leases")
	flags.StringVar(&p.healthListen, "health-listen", "", "`address` that serves /healthz, /readyz and /metrics (default none)")
	flags.AddFlagSet(options.Flags(&p.settings))
	if p.runs("watcher") {
		flags.IntVar(&p.checkpointKiB, "checkpoint-kib", 32<<10, "KiB of log between checkpoints; the log keeps the last 16")
	}
	if p.runs("job-controller") {
		flags.Var(&p.runKinds, "run-kinds", runkinds.Usage)
		flags.StringVar(&p.settings.PyTorchInitImage, "pytorch-init-container-image", blueprint.DefaultInitImage, "`image`, with sh and nslookup, in which a PyTorchJob's workers wait for their master")
	}
	if p.hasWebhooks() {
		p.webhook.AddFlags(flags)
	}
	return p
}

func (p *process) runs(command string) bool {
	return slices.ContainsFunc(p.entries, func(e entry) bool { return e.command == command })
}

func serviceCommand(service entry) *cobra.Command {
	command := &cobra.Command{
		Use: service.command, Short: service.summary, Args: cobra.NoArgs,
		Long: service.summary + ".\n\nThe cluster is the one of KUBECONFIG, and the log is at " + natsURLVariable + ".",
	}
	p := newProcess(command.Flags(), service)
	if p.runs("watcher") {
		command.Flags().IntVar(&p.replicas, "log-replicas", 1, "NATS servers that keep a new log")
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		url := os.Getenv(natsURLVariable)
		if url == "" {
			return errors.New(natsURLVariable + ` is not set; start a server with "muster nats", or use "muster run"`)
		}
		clients, err := connectKubernetes()
		if err != nil {
			return err
		}
		conn, err := eventlog.Connect(url, nats.RetryOnFailedConnect(true))
		if err != nil {
			return err
		}
		defer conn.Close()
		return p.run(command.Context(), command.Name(), clients, conn, rand.Text()[:10])
	}
	return command
}

// run returns when the context ends. instance tells this process from others on the host.
func (p *process) run(ctx context.Context, name string, clients *kube.Clients, conn *nats.Conn, instance string) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapSlack)
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	if p.settings.RunKinds, err = p.runKinds.Resolve(ctx, clients); err != nil {
		return err
	}
	p.settings.DryRuns, p.settings.RollCalls = p.runs("allocator"), p.runs("job-controller")
	r := &runner.Runner{
		Kube: clients, NATS: conn, Version: version(), Identity: host + "_" + instance,
		Settings: p.settings, SoleUser: len(p.entries) > 1, Namespace: p.namespace, Replicas: p.replicas, CheckpointBytes: p.checkpointKiB << 10,
	}
	r.Interlock = interlock.New(clients, p.namespace)
	for _, e := range p.entries {
		r.Services = append(r.Services, e.service())
	}
	webhooks, err := p.listenForWebhooks(ctx, name, r)
	if err != nil {
		return err
	}
	r.Monitor = startMonitor(ctx, name, r, p.healthListen != "")
	defer r.Monitor.Flush(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { r.Run(ctx); return nil })
	if webhooks != nil {
		group.Go(func() error { return webhooks.Serve(ctx) })
	}
	if p.healthListen != "" {
		group.Go(func() error { return serveHealth(ctx, p.healthListen, r.Ready, r.Monitor.Metrics()) })
	}
	return group.Wait()
}
