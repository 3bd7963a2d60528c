// Package review gives jobs and Queues their defaults, and refuses bad jobs, at "kubectl apply".
//
// Its webhooks fail open, so that a Muster that is down blocks nobody's deployment. That is safe
// because job-controller applies the same defaults and rules, those of package jobspec, to whatever it finds.
package review

import (
	"context"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/webhook"
)

// maxErrors keeps a refusal readable.
const maxErrors = 20

// ConfigurationName is that of the webhooks' registration.
const ConfigurationName = "muster-job-controller"

var specPath = field.NewPath("spec")

// Webhook reviews Queues, Volcano Jobs, and the Kubeflow kinds that job-controller runs.
func Webhook(clients *kube.Clients, runKinds []events.JobKind) webhook.Configuration {
	c := newCluster(clients)
	configuration := webhook.Configuration{
		Name: ConfigurationName, WhenDown: registration.Ignore,
		Mutating: []webhook.Hook{hook("default", queues, defaulting(defaultQueue))},
	}
	volcanoJobs.addTo(&configuration, c)
	for _, name := range runKinds {
		kubeflowKinds[name](&configuration, c)
	}
	return configuration
}

// kind is how the jobs of one kind are reviewed.
type kind[Job any] struct {
	name     events.JobKind
	resource schema.GroupVersionResource
	// setDefaults fills in what is to be stored. old is nil for a new job.
	setDefaults func(job, old *Job)
	// validate needs no cluster.
	validate func(job *Job) field.ErrorList
	describe func(job *Job) outline
	// validateChange has the rules that are about a request, and not about a job. old is nil for a new job.
	validateChange func(job, old *Job) field.ErrorList
}

// outline is what is the same in every kind of job.
type outline struct {
	queue     queueChoice
	templates []template
	warnings  []string
}

func (k kind[Job]) addTo(configuration *webhook.Configuration, c *cluster) {
	configuration.Mutating = append(configuration.Mutating, hook("default", k.resource, defaulting(k.setDefaults)))
	configuration.Validating = append(configuration.Validating, hook("validate", k.resource,
		func(ctx context.Context, request admission.Request) admission.Response {
			job, old, unreadable := decodeRequest[Job](request)
			if unreadable != nil {
				return refuse(request, field.ErrorList{unreadable})
			}
			warnings, errs := k.judge(ctx, c, request.Namespace, job, old)
			if len(errs) > 0 {
				return refuse(request, errs)
			}
			return admission.Allowed("").WithWarnings(warnings...)
		}))
}

func (k kind[Job]) judge(ctx context.Context, c *cluster, namespace string, job, old *Job) (warnings []string, errs field.ErrorList) {
	faults := func(job *Job) field.ErrorList {
		if errs := k.validate(job); len(errs) > 0 {
			return errs
		}
		return c.validateTemplates(ctx, namespace, k.describe(job).templates)
	}
	errs = faults(job)
	if old != nil && len(errs) > 0 {
		// A bad job that got in can still be suspended, or mended one field at a time.
		known := faults(old)
		errs = slices.DeleteFunc(errs, func(err *field.Error) bool {
			return slices.ContainsFunc(known, func(k *field.Error) bool { return k.Error() == err.Error() })
		})
	}
	if errs = append(errs, k.validateChange(job, old)...); len(errs) > 0 {
		return nil, errs
	}
	described := k.describe(job)
	if old != nil && k.describe(old).queue.name == described.queue.name {
		return described.warnings, nil
	}
	warnings, errs = c.validateQueue(ctx, k.name, described.queue)
	return append(warnings, described.warnings...), errs
}

func hook(verb string, resource schema.GroupVersionResource, review admission.HandlerFunc) webhook.Hook {
	return webhook.Hook{
		Name:       verb + "-" + resource.Resource,
		Resource:   resource,
		Operations: []registration.OperationType{registration.Create, registration.Update},
		// Labels and finalizers change without a call, so nothing here can keep a job from being deleted.
		Conditions: map[string]string{"spec-changes": `oldObject == null || object.?spec != oldObject.?spec`},
		Review:     review,
	}
}

// refuse answers as the API server does for an invalid object, so that kubectl lists the fields.
func refuse(request admission.Request, errs field.ErrorList) admission.Response {
	status := apierrors.NewInvalid(schema.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind}, request.Name, errs[:min(len(errs), maxErrors)]).Status()
	response := admission.Denied("")
	response.Result = &status
	return response
}
