// Package doctor finds what would go wrong if Muster scheduled a cluster in Volcano's place. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/options"
)

// Report is the outcome of an examination.
type Report struct {
	Sections []Section
	// Values is set if the cluster has Volcano's configuration.
	Values string
}

// exam is one look at a cluster.
type exam struct {
	kube   *kube.Clients
	muster Installation
	// interlock reads the cluster at its first call.
	interlock func() (interlock.Status, error)

	// served has the preferred version of each resource, and crds the definition of each custom one, both by full name.
	served map[string]schema.GroupVersionResource
	crds   map[string]*metav1.PartialObjectMetadata
	// deployments are those that are not scaled to zero.
	deployments []*appsv1.Deployment
	// schedulerNames are those beside "volcano" that Muster answers to, or will have to. checkSchedulers finds them.
	schedulerNames options.SchedulerNames

	findings []Finding
	values   string
}

// Examine runs every check. One that cannot be completed is a Problem, and the others go on.
func Examine(ctx context.Context, clients *kube.Clients, muster Installation) (Report, error) {
	muster.Now = sync.OnceValues(muster.Now)
	e := &exam{kube: clients, muster: muster}
	e.interlock = sync.OnceValues(func() (interlock.Status, error) { return interlock.Inspect(ctx, clients, muster.Namespace) })
	if err := e.survey(ctx); err != nil {
		return Report{}, err
	}
	var report Report
	for _, check := range []struct {
		title string
		run   func(context.Context) error
	}{
		{"Kubernetes", e.checkKubernetes},
		{"Volcano and Muster", e.checkSchedulers},
		{"Muster's health", e.checkHealth},
		{"CRDs", e.checkCRDs},
		{"Operators", e.checkOperators},
		{"Webhooks", e.checkWebhooks},
		{"Workloads", e.checkWorkloads},
		{"Queues and network", e.checkQueuesAndNetwork},
		{"Volcano's configuration", e.checkConf},
	} {
		e.findings = nil
		if err := check.run(ctx); err != nil {
			e.add(Problem, "not checked", "%v", err)
		}
		if len(e.findings) > 0 {
			report.Sections = append(report.Sections, Section{check.title, e.findings})
		}
	}
	report.Values = e.values
	return report, nil
}

// survey reads what several checks need.
func (e *exam) survey(ctx context.Context) error {
	// An aggregated API that is down fails only its own group.
	lists, err := e.kube.Discovery().ServerPreferredResources()
	if len(lists) == 0 {
		return fmt.Errorf("reaching Kubernetes: %w", err)
	}
	e.served, e.crds = map[string]schema.GroupVersionResource{}, map[string]*metav1.PartialObjectMetadata{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			full := schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion().WithResource(resource.Name)
			e.served[full.GroupResource().String()] = full
		}
	}
	err = e.eachOf(ctx, crdResource, func(crd *metav1.PartialObjectMetadata) { e.crds[crd.Name] = crd })
	if err != nil {
		return err
	}
	return each(ctx, e.kube.AppsV1().Deployments(metav1.NamespaceAll).List, func(deployment *appsv1.Deployment) {
		if ptr.Deref(deployment.Spec.Replicas, 1) > 0 {
			e.deployments = append(e.deployments, deployment)
		}
	})
}

func (e *exam) add(level Level, subject, format string, args ...any) {
	e.findings = append(e.findings, Finding{level, subject, fmt.Sprintf(format, args...)})
}

// each visits all objects of a kind, a page at a time.
func each[Object, List runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), visit func(Object)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		visit(object.(Object))
		return nil
	})
}

// eachOf visits the metadata of a resource's objects. One that is not served has none.
func (e *exam) eachOf(ctx context.Context, resource string, visit func(*metav1.PartialObjectMetadata)) error {
	if version, served := e.served[resource]; served {
		return each(ctx, e.kube.Metadata.Resource(version).List, visit)
	}
	return nil
}

func (e *exam) namesOf(ctx context.Context, resource string) (names []string, err error) {
	err = e.eachOf(ctx, resource, func(object *metav1.PartialObjectMetadata) { names = append(names, nameOf(object)) })
	return names, err
}

func nameOf(object metav1.Object) string {
	return strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}
