package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
	"github.com/muster-scheduler/muster/tests/sandbox/supervisor"
)

// There are two networks, so that a service can lose one and keep the other. Neither leads out of the machine.
const (
	natsNetwork = "nats"
	apiNetwork  = "api"
)

const (
	image      = "empty"
	healthPort = ":8080"
	natsPort   = ":4222"
)

type service struct {
	command, lease string
	flags          []string
	webhooks       bool
}

func (s service) replicas() []string { return []string{s.command + "-a", s.command + "-b"} }

var natsServers = []string{"nats-0", "nats-1", "nats-2"}

var services = []service{
	// Checkpoints come often, so that faults strike them too.
	{command: "watcher", lease: "muster-watcher", flags: []string{"--log-replicas=3", "--checkpoint-kib=256"}},
	{command: "gang-admission", lease: "muster-admission"},
	{command: "allocator", lease: "muster-allocator"},
	{command: "launcher-gate", lease: "muster-gate", webhooks: true},
	{command: "job-controller", lease: "muster-jobs", flags: []string{"--run-kinds=PyTorchJob"}, webhooks: true},
}

// stack is Muster in Docker: three NATS servers, and two replicas of each service.
type stack struct {
	docker
	cluster   *sandbox.Sandbox
	front     *front.Front
	processes []string
}

func newStack(cluster *sandbox.Sandbox) *stack {
	return &stack{docker: docker{"muster-chaos-" + rand.String(5) + "-"}, cluster: cluster}
}

func (s *stack) up(ctx context.Context) error {
	err := errors.Join(s.importEmptyImage(ctx, image),
		s.create(ctx, "network", "--internal", s.prefix+natsNetwork), s.create(ctx, "network", "--internal", s.prefix+apiNetwork))
	if err != nil {
		return err
	}
	gateway, err := s.ask(ctx, []string{apiNetwork}, "network", "inspect", "--format", "{{(index .IPAM.Config 0).Gateway}}")
	if err != nil {
		return err
	}
	if s.front, err = front.Start(ctx, s.cluster.Config, gateway); err != nil {
		return err
	}
	kubeconfig := s.cluster.Path("containers.kubeconfig")
	if err := s.front.WriteKubeconfig(s.cluster.Config.BearerToken, kubeconfig); err != nil {
		return err
	}
	var starts errgroup.Group
	for _, name := range natsServers {
		s.processes = append(s.processes, name)
		starts.Go(func() error { return s.startNATS(ctx, name) })
	}
	for _, service := range services {
		s.processes = append(s.processes, service.replicas()...)
		starts.Go(func() error { return s.startService(ctx, service, kubeconfig) })
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	patient, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.awaitReady(patient)
}

func (s *stack) startService(ctx context.Context, service service, kubeconfig string) (err error) {
	var webhooks net.Listener
	if service.webhooks {
		if webhooks, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = webhooks.Close() })
		service.flags = append(service.flags, "--webhook-listen", webhookPort, "--webhook-url", "https://"+webhooks.Addr().String())
	}
	service.flags = append(service.flags, "--evict", "--replace-after", replaceAfter.String())
	for _, name := range service.replicas() {
		err = errors.Join(err, s.start(ctx, name, kubeconfig+":/kubeconfig:ro", []string{natsNetwork, apiNetwork}, service.command, service.flags...))
	}
	if err != nil || webhooks == nil {
		return err
	}
	replicas, err := s.addresses(ctx, apiNetwork, service.replicas())
	go balance(ctx, webhooks, replicas)
	return err
}

func (s *stack) startNATS(ctx context.Context, name string) error {
	if err := s.create(ctx, "volume", "--opt", "type=tmpfs", "--opt", "device=tmpfs", "--opt", "o=size="+diskSize, s.prefix+name); err != nil {
		return err
	}
	return s.start(ctx, name, s.prefix+name+":"+disk, []string{natsNetwork}, "nats", "--name", name, "--data-dir", dataDir, "--sync-always",
		"--listen=0.0.0.0"+natsPort, "--cluster-listen=0.0.0.0:6222", "--peers", strings.Join(natsServers, ":6222,")+":6222")
}

// start runs one of muster's commands in a pod that has a volume.
func (s *stack) start(ctx context.Context, name, volume string, networks []string, command string, flags ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	pod := s.prefix + podOf(name)
	err = s.create(ctx, "container", "--name", pod, "--hostname", name, "--network", s.prefix+networks[0], "--network-alias", name,
		"--volume", volume, "--volume", self+":/chaos:ro", s.prefix+image, "/chaos", "pod", "idle")
	for _, network := range networks[1:] {
		err = errors.Join(err, s.connect(ctx, network, name))
	}
	return errors.Join(err,
		s.create(ctx, "container", append([]string{
			"--name", s.prefix + name, "--network", "container:" + pod, "--volume", volume, "--volume", filepath.Join(s.cluster.Bin, "muster") + ":/muster:ro",
			"--env", "KUBECONFIG=/kubeconfig", "--env", "MUSTER_NATS_URL=" + strings.Join(natsServers, ","),
			s.prefix + image, "/muster", command, "--health-listen", healthPort,
		}, flags...)...),
		s.each(ctx, []string{podOf(name), name}, "start"))
}

func (s *stack) connect(ctx context.Context, network, name string) error {
	return s.each(ctx, []string{network, podOf(name)}, "network", "connect", "--alias", name)
}

func (s *stack) disconnect(ctx context.Context, network, name string) error {
	return s.each(ctx, []string{network, podOf(name)}, "network", "disconnect")
}

func (s *stack) addresses(ctx context.Context, network string, processes []string) ([]string, error) {
	var pods []string
	for _, name := range processes {
		pods = append(pods, podOf(name))
	}
	text, err := s.ask(ctx, pods, "container", "inspect", "--format", fmt.Sprintf(`{{(index .NetworkSettings.Networks %q).IPAddress}}`, s.prefix+network))
	return strings.Fields(text), err
}

var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func answers(ctx context.Context, address, path string) bool {
	return supervisor.Answers(direct, "http://"+address+healthPort+path)(ctx)
}

// awaitReady also fails for a process that has ended by itself: nothing here restarts one.
func (s *stack) awaitReady(ctx context.Context) error {
	addresses, err := s.addresses(ctx, natsNetwork, s.processes)
	for i := 0; err == nil && i < len(addresses); i++ {
		err = persist(ctx, func() error {
			if !answers(ctx, addresses[i], "/readyz") {
				return fmt.Errorf("%s is not ready", s.processes[i])
			}
			return nil
		})
	}
	return err
}

// verifyReplay checks that what is left of the log, with all its changes of leader, replays to the same decisions.
func (s *stack) verifyReplay(ctx context.Context, out io.Writer) error {
	export, err := s.exec(ctx, natsServers[0], "/muster", "export")
	if err != nil {
		return err
	}
	file := s.cluster.Path("export.jsonl")
	if err := os.WriteFile(file, []byte(export+"\n"), 0o600); err != nil {
		return err
	}
	replay := s.cluster.Command(ctx, "muster", "replay", "--verify", file)
	replay.Stdout, replay.Stderr = out, out
	return replay.Run()
}

// down keeps the processes' logs, and removes all that the stack made.
func (s *stack) down(ctx context.Context) (err error) {
	for _, name := range s.processes {
		log, logErr := s.logs(ctx, name)
		err = errors.Join(err, logErr, os.WriteFile(s.cluster.LogFile(name), log, 0o600))
	}
	err = errors.Join(err, s.removeAll(ctx))
	if s.front != nil {
		s.front.Stop()
	}
	return err
}
