package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/muster-scheduler/muster/shared/webhook"
)

// checkReach has the API server call one of Muster's own servers, and reports whether that told anything.
// Ready endpoints prove little here: a firewall or an overlay network may stand between the two.
func (e *exam) checkReach(ctx context.Context, probe hook) (told bool, err error) {
	failure := webhook.Probe(ctx, e.kube, probe.configuration)
	switch {
	case failure == nil:
		e.add(OK, probe.configuration, "The API server reaches its webhooks.")
	case errors.Is(failure, webhook.ErrUnreachable):
		remedy, err := e.remedyFor(ctx, probe)
		if err != nil {
			return false, err
		}
		e.add(Problem, probe.configuration, "Its webhooks do not work, since %v. %s", failure, remedy)
	default:
		e.add(Warning, probe.configuration, "Whether the API server reaches its webhooks is not known. That takes a dry run of creating a Queue: %v.", failure)
		return false, nil
	}
	return true, nil
}

func (e *exam) remedyFor(ctx context.Context, probe hook) (string, error) {
	const start = `Start Muster, or run "muster cleanup" if it is gone for good.`
	service := probe.client.Service
	if service == nil {
		return start + " If it runs, give --webhook-listen and --webhook-url an address that the API server can reach.", nil
	}
	if fault, err := e.faultOf(ctx, service); err != nil || fault != "" {
		return fmt.Sprintf("Its Service %s/%s %s. %s", service.Namespace, service.Name, fault, start), err
	}
	return "Its Service is ready, so the network is in the way. Let the control plane reach the pods on the chart's webhooks.port, " +
		"in the firewall and in networkPolicy.webhooksFrom. On private GKE, webhooks.port=10250 is open already. " +
		"If the control plane has no route to pods, as on EKS with an overlay network, set webhooks.hostNetwork=true.", nil
}
