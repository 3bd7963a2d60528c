package boot

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/muster-scheduler/muster/shared/credentials"
	"github.com/muster-scheduler/muster/shared/options"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
	"github.com/muster-scheduler/muster/tests/sandbox/supervisor"
	"github.com/muster-scheduler/muster/tests/sandbox/upstream"
)

const (
	// musterGrace lets a service release its lease, and NATS close its files.
	musterGrace = 3 * time.Second
	// usualHeartbeat is how often a real kubelet renews its node's lease.
	usualHeartbeat = 10 * time.Second
)

var (
	operators = []string{"mpi-operator", "training-operator"}
	services  = slices.Sorted(maps.Keys(credentials.Writers))
	partNames = slices.Concat([]string{"etcd", "nats", "kube-apiserver", "controllers", "claim-controllers", "node-controllers", "kubelet", "kube-scheduler"}, operators, services)
)

// plan gives each part its address and its command line. Both stay the same when a part restarts.
type plan struct {
	config    Config
	dir       sandbox.Dir
	addresses map[string]netip.AddrPort // by part: where it serves, or answers /readyz
	// apiServerNames, if any, are those by which other machines reach it.
	apiServerNames []string
	front          *front.Front // once started, if there is one
}

func newPlan(config Config, dir sandbox.Dir, free []netip.AddrPort) *plan {
	p := &plan{config: config, dir: dir, addresses: map[string]netip.AddrPort{}}
	for i, name := range partNames {
		p.addresses[name] = free[i]
	}
	return p
}

// serveAs opens the API server to other machines, if there is an address for that.
func (p *plan) serveAs(address string) error {
	if address == "" {
		return nil
	}
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		p.addresses["kube-apiserver"], err = netip.ParseAddrPort("127.0.0.1:" + port)
	}
	if err != nil {
		return fmt.Errorf("--serve-as %q is not of the form HOST:PORT: %w", address, err)
	}
	p.apiServerNames = []string{host}
	return nil
}

func (p *plan) address(part string) string { return p.addresses[part].String() }

func (p *plan) env() sandbox.Env {
	env := sandbox.Env{Kubeconfig: p.dir.Path(kubeconfigFile), EmulatedVersion: p.config.EmulatedVersion}
	if p.config.Front != nil {
		env.FrontKubeconfig = p.dir.Path(frontFile)
	}
	if p.config.runsMuster() {
		env.NATSURL = "nats://" + p.address("nats")
	}
	if p.config.LeastPrivilege {
		env.NATSURL += "?certificates=" + url.QueryEscape(p.dir.Certificates().Of(credentials.Reader))
	}
	return env
}

// stores are the parts that need no other.
func (p *plan) stores() []supervisor.Part {
	parts := []supervisor.Part{p.store(p.config.Self, "etcd", p.dir.Path(etcdDataDir), 0)}
	if p.config.runsMuster() {
		nats := p.store(p.config.Muster, "nats", p.dir.NATSData(), musterGrace)
		if p.config.LeastPrivilege {
			nats.Command = append(nats.Command, "--certificates", p.dir.Certificates().Of(credentials.Server))
		}
		parts = append(parts, nats)
	}
	return parts
}

func (p *plan) store(binary, name, dataDir string, grace time.Duration) supervisor.Part {
	return supervisor.Part{
		Name:    name,
		Command: []string{binary, name, "--listen", p.address(name), "--data-dir", dataDir},
		Ready:   supervisor.Listens(p.address(name)),
		Grace:   grace,
	}
}

func (p *plan) apiServer(admin *rest.Config, client *http.Client) supervisor.Part {
	const name = "kube-apiserver"
	address := p.addresses[name]
	bind := address.Addr()
	if p.config.ServeAs != "" {
		bind = netip.IPv4Unspecified()
	}
	plugins := "ExtendedResourceToleration"
	if p.config.LeastPrivilege {
		plugins += ",OwnerReferencesPermissionEnforcement" // as on OpenShift
	}
	toleration := int(p.config.NodeToleration.Seconds())
	part := supervisor.Part{
		Name: name,
		Command: []string{
			p.config.Self, name,
			"--etcd-servers=http://" + p.address("etcd"),
			"--bind-address=" + bind.String(),
			fmt.Sprint("--secure-port=", address.Port()),
			"--tls-cert-file=" + p.dir.Path(servingFile),
			"--tls-private-key-file=" + p.dir.Path(servingFile),
			"--token-auth-file=" + p.dir.Path(tokensFile),
			"--authorization-mode=RBAC",
			"--service-account-issuer=" + admin.Host,
			"--service-account-key-file=" + p.dir.Path(signingKeyFile),
			"--service-account-signing-key-file=" + p.dir.Path(signingKeyFile),
			"--service-cluster-ip-range=10.96.0.0/16",
			// A loopback address cannot be the endpoint of the "kubernetes" Service.
			"--advertise-address=" + address.Addr().String(),
			"--endpoint-reconciler-type=none",
			"--allow-privileged",
			"--enable-admission-plugins=" + plugins,
			fmt.Sprint("--default-not-ready-toleration-seconds=", toleration),
			fmt.Sprint("--default-unreachable-toleration-seconds=", toleration),
			upstream.Emulated(p.config.EmulatedVersion).Flag(),
		},
		Ready: supervisor.Answers(client, admin.Host+"/readyz"),
	}
	if p.config.EmulatedVersion == "" {
		// Native PodGroups, with the fields that the API server would otherwise drop.
		part.Command = append(part.Command, "--runtime-config=scheduling.k8s.io/v1beta1=true",
			"--feature-gates=TopologyAwareWorkloadScheduling=true,PodGroupPreemptionPolicy=true")
	}
	return part
}

// kubeScheduler borrows the API server's certificate, which the client trusts, to answer /readyz.
func (p *plan) kubeScheduler(client *http.Client) supervisor.Part {
	const name = "kube-scheduler"
	address := p.addresses[name]
	return supervisor.Part{
		Name: name,
		Command: []string{
			p.config.Self, name,
			"--bind-address=" + address.Addr().String(),
			fmt.Sprint("--secure-port=", address.Port()),
			"--tls-cert-file=" + p.dir.Path(servingFile),
			"--tls-private-key-file=" + p.dir.Path(servingFile),
		},
		Ready: supervisor.Answers(client, "https://"+address.String()+"/readyz"),
	}
}

// clients are the parts that need the API server and the CRDs.
func (p *plan) clients(admin *http.Client) []supervisor.Part {
	parts := []supervisor.Part{p.client(p.config.Self, "controllers", 0)}
	if p.config.ClaimControllers {
		parts = append(parts, p.client(p.config.Self, "claim-controllers", 0))
	}
	var heartbeat time.Duration
	if p.config.NodeLifecycle {
		heartbeat = upstream.NodeGrace(p.config.NodeGrace).Scale(usualHeartbeat)
		parts = append(parts, p.client(p.config.Self, "node-controllers", 0, "--node-grace="+p.config.NodeGrace.String()))
	}
	if p.config.Nodes > 0 {
		parts = append(parts, p.client(p.config.Self, "kubelet", 0, fmt.Sprint("--nodes=", p.config.Nodes), "--heartbeat="+heartbeat.String()))
	}
	if p.config.KubeScheduler {
		parts = append(parts, p.kubeScheduler(admin))
	}
	if p.config.Bare {
		return parts
	}
	if !p.config.Builtin {
		for _, name := range operators {
			parts = append(parts, p.client(p.config.Self, name, 0))
		}
	}
	if !p.config.runsMuster() {
		return parts
	}
	for _, name := range services {
		flags := options.Args(p.config.Settings)
		if name == "job-controller" && p.config.Builtin {
			flags = append(flags, "--run-kinds=all")
		}
		parts = append(parts, p.client(p.config.Muster, name, musterGrace, flags...))
	}
	return parts
}

func (p *plan) client(binary, name string, grace time.Duration, flags ...string) supervisor.Part {
	return supervisor.Part{
		Name:    name,
		Command: append([]string{binary, name, "--health-listen", p.address(name)}, flags...),
		Env:     p.env().As(p.dir, name),
		Ready:   supervisor.Answers(http.DefaultClient, "http://"+p.address(name)+"/readyz"),
		Grace:   grace,
	}
}
