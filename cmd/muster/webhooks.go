package main

import (
	"context"
	"slices"

	"github.com/muster-scheduler/muster/services/jobcontroller/review"
	"github.com/muster-scheduler/muster/services/launchergate"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/runner"
	"github.com/muster-scheduler/muster/shared/webhook"
)

func gateWebhook(_ *process, clients *kube.Clients) webhook.Configuration {
	return launchergate.Webhook(clients)
}

func jobsWebhook(p *process, clients *kube.Clients) webhook.Configuration {
	return review.Webhook(clients, p.settings.RunKinds)
}

func (p *process) hasWebhooks() bool {
	return slices.ContainsFunc(p.entries, func(e entry) bool { return e.webhook != nil })
}

// listenForWebhooks returns one server for all the runner's services, or nil if none needs it.
// It has each such service's leader register its webhook before it decides anything.
func (p *process) listenForWebhooks(ctx context.Context, command string, r *runner.Runner) (*webhook.Server, error) {
	if !p.hasWebhooks() {
		return nil, nil
	}
	p.webhook.Namespace, p.webhook.Secret = p.namespace, "muster-"+command+"-webhook"
	server, err := webhook.Listen(ctx, r.Kube, p.webhook)
	if err != nil {
		return nil, err
	}
	server.Abstain = r.Interlock.VolcanoRuns
	for i, e := range p.entries {
		if e.webhook == nil {
			continue
		}
		register, newShell := server.Add(e.webhook(p, r.Kube)), r.Services[i].NewShell
		r.Services[i].NewShell = func(ctx context.Context, term runner.Term) (runner.Shell, error) {
			if err := register(ctx); err != nil {
				return nil, err
			}
			return newShell(ctx, term)
		}
	}
	return server, nil
}
