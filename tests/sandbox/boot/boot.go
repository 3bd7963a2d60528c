// Package boot brings up a sandbox: which parts it has, with which flags, in which order.
package boot

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"time"

	"k8s.io/client-go/rest"

	"github.com/muster-scheduler/muster/deploy/crds"
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
	"github.com/muster-scheduler/muster/tests/sandbox/supervisor"
)

// startTimeout is far above a normal start, so that a busy machine is not mistaken for a fault.
const startTimeout = 2 * time.Minute

// Config says what a sandbox runs.
type Config struct {
	Dir    string
	Nodes  int    // simulated GPU nodes
	Bare   bool   // only Kubernetes and the CRDs
	Self   string // the muster-sandbox binary, whose subcommands are the Kubernetes parts
	Muster string // the muster binary

	Builtin          bool // job-controller runs the Kubeflow kinds, and their operators are left out
	ClaimControllers bool // Kubernetes binds volumes, and makes claims from templates
	Settings         events.Settings
	LeastPrivilege   bool   // each service has only the chart's rights, in Kubernetes and in NATS
	ServeAs          string // if set, Muster runs elsewhere, and reaches the API server at this HOST:PORT

	Front           *front.Conditions // if set, Muster's services reach the API server through a proxy that can slow it
	EmulatedVersion string            // an older Kubernetes, such as "1.34"
	KubeScheduler   bool              // it runs beside Muster, as default-scheduler

	NodeLifecycle  bool          // Kubernetes notices silent nodes, and evicts their pods
	NodeGrace      time.Duration // until it notices
	NodeToleration time.Duration // from then until it evicts
}

func (c Config) runsMuster() bool { return !c.Bare && c.ServeAs == "" }

// Run starts a new, empty cluster and keeps it running until the context ends.
func Run(ctx context.Context, config Config) error {
	began := time.Now()
	if config.runsMuster() {
		if _, err := exec.LookPath(config.Muster); err != nil {
			return fmt.Errorf("%w (`make build` builds muster; --muster names another; --bare needs none)", err)
		}
	}
	dir, release, err := claimDir(config.Dir)
	if err != nil {
		return err
	}
	defer release()
	addresses, releaseAddresses, err := reserveAddresses(len(partNames))
	if err != nil {
		return err
	}
	defer releaseAddresses()
	p := newPlan(config, dir, addresses)
	if err := p.serveAs(config.ServeAs); err != nil {
		return err
	}
	defer p.closeWay()
	parts := &supervisor.Supervisor{Dir: dir, Env: p.env()}
	defer parts.Stop()
	if err := start(ctx, p, parts); err != nil {
		if ctx.Err() != nil {
			return nil // being told to stop while starting is no failure
		}
		return err
	}
	if err := parts.Env.Write(dir.EnvFile()); err != nil {
		return err
	}
	slog.Info("the sandbox is ready", "env", dir.EnvFile(), "took", time.Since(began).Round(100*time.Millisecond))
	<-ctx.Done()
	return os.RemoveAll(dir.EnvFile())
}

func start(ctx context.Context, p *plan, parts *supervisor.Supervisor) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := writeCredentials(p.dir, "https://"+p.address("kube-apiserver"), p.apiServerNames); err != nil {
		return err
	}
	if p.config.LeastPrivilege {
		if err := p.issueCertificates(ctx); err != nil {
			return err
		}
	}
	admin, err := sandbox.LoadKubeconfig(parts.Env.Kubeconfig)
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(admin)
	if err != nil {
		return err
	}
	if err := parts.Start(ctx, p.stores()...); err != nil {
		return err
	}
	if err := parts.Start(ctx, p.apiServer(admin, client)); err != nil {
		return err
	}
	// The operators and the garbage collector consult discovery as they start, and would not watch a kind that came later.
	if _, err := crds.Install(ctx, admin); err != nil {
		return fmt.Errorf("installing the CRDs: %w", err)
	}
	way, err := p.openWay(ctx, admin)
	if err != nil {
		return err
	}
	if p.config.LeastPrivilege || p.config.ServeAs != "" {
		if err := p.writeAccounts(ctx, admin, way); err != nil {
			return fmt.Errorf("making the services' accounts: %w", err)
		}
	}
	if err := parts.Start(ctx, p.clients(client)...); err != nil || p.front == nil {
		return err
	}
	return p.front.Set(*p.config.Front)
}
