// Package cleanup removes what a stopped Muster has left in a cluster, and starts the launchers that it held.
// Jobs, PodGroups, Queues and CRDs are the user's, and stay.
package cleanup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/webhook"
)

// Cleanup is one run. It can be repeated.
type Cleanup struct {
	Kube *kube.Clients
	// Namespace has the leases of the Services.
	Namespace string
	Services  []events.Service
	// Patience is how long a Muster that still runs is waited for.
	Patience time.Duration
	// Out gets a line for each change.
	Out io.Writer
}

// Run changes nothing until Muster has stopped, since a new leader would register its webhook again.
func (c *Cleanup) Run(ctx context.Context) error {
	leases, err := c.awaitStop(ctx)
	if err != nil {
		return err
	}
	registrations := c.Kube.AdmissionregistrationV1()
	err = errors.Join(
		deleteOurs(ctx, c.Out, "ValidatingAdmissionPolicyBinding", registrations.ValidatingAdmissionPolicyBindings()),
		deleteOurs(ctx, c.Out, "ValidatingAdmissionPolicy", registrations.ValidatingAdmissionPolicies()),
		deleteOurs(ctx, c.Out, "MutatingWebhookConfiguration", registrations.MutatingWebhookConfigurations()),
		deleteOurs(ctx, c.Out, "ValidatingWebhookConfiguration", registrations.ValidatingWebhookConfigurations()),
		c.startLaunchers(ctx),
		c.deleteStandIns(ctx),
		deleteOurs(ctx, c.Out, "Secret", c.Kube.CoreV1().Secrets(c.Namespace)),
		interlock.Resume(ctx, c.Kube, c.Namespace))
	for _, lease := range leases {
		if lease.Namespace == c.Namespace {
			err = errors.Join(err, remove(ctx, c.Out, "Lease", &lease, c.Kube.CoordinationV1().Leases(c.Namespace).Delete))
		}
	}
	return err
}

// awaitStop returns Muster's leases once none has changed for longer than a standby takes to step in.
func (c *Cleanup) awaitStop(ctx context.Context) ([]coordinationv1.Lease, error) {
	began := time.Now()
	before, err := c.leases(ctx)
	for err == nil && len(before) > 0 {
		select {
		case <-time.After(election.LeaseDuration + time.Second):
		case <-ctx.Done():
		}
		var after []coordinationv1.Lease
		if after, err = c.leases(ctx); err != nil || events.Same(before, after) {
			break
		}
		before = after
		if len(after) > 0 && time.Since(began) >= c.Patience {
			err = fmt.Errorf("a Muster still renews its leases, such as %s/%s; stop it first", after[0].Namespace, after[0].Name)
		}
	}
	return before, err
}

// leases looks in all namespaces, because the webhooks of a Muster in any of them have the same names.
func (c *Cleanup) leases(ctx context.Context) ([]coordinationv1.Lease, error) {
	var leases []coordinationv1.Lease
	for _, service := range c.Services {
		found, err := election.FindLeases(ctx, c.Kube, service)
		if err != nil {
			return nil, err
		}
		leases = append(leases, found...)
	}
	return leases, nil
}

// deleteOurs deletes the objects that Muster made for itself while it ran.
func deleteOurs[List runtime.Object](ctx context.Context, out io.Writer, kind string, client interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
},
) error {
	list, err := client.List(ctx, metav1.ListOptions{LabelSelector: webhook.OwnLabels.String()})
	if err != nil {
		return err
	}
	return meta.EachListItem(list, func(object runtime.Object) error {
		return remove(ctx, out, kind, object.(metav1.Object), client.Delete)
	})
}

func remove(ctx context.Context, out io.Writer, kind string, object metav1.Object, del func(context.Context, string, metav1.DeleteOptions) error) error {
	if err := kube.IgnoreGone(del(ctx, object.GetName(), kube.DeleteOnly(object.GetUID()))); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, "Deleted", kind, strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/"))
	return err
}

// deleteStandIns keeps autoscalers from adding nodes for members that nothing will place.
func (c *Cleanup) deleteStandIns(ctx context.Context) error {
	theirs := fields.OneTermEqualSelector("spec.schedulerName", events.StandInScheduler)
	pods, err := c.Kube.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: theirs.String()})
	if err != nil {
		return err
	}
	var failures error
	for i := range pods.Items {
		pod := &pods.Items[i]
		failures = errors.Join(failures, remove(ctx, c.Out, "Pod", pod, c.Kube.CoreV1().Pods(pod.Namespace).Delete))
	}
	return failures
}

// startLaunchers does what the stock operator would at its next sync, which may never come. It does
// not wait for the workers: no other scheduler starts a gang whose launcher has no pod.
func (c *Cleanup) startLaunchers(ctx context.Context) error {
	mpiJobs, err := c.Kube.MPI.KubeflowV2beta1().MPIJobs(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return kube.IgnoreGone(err)
	}
	gated := map[types.UID]bool{}
	for i := range mpiJobs.Items {
		job := &mpiJobs.Items[i]
		gated[job.UID] = kube.IsGated(job) && kube.IsActive(job)
	}
	jobs, err := c.Kube.BatchV1().Jobs(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var failures error
	for i := range jobs.Items {
		job := &jobs.Items[i]
		if owner := kube.OwningMPIJob(job); owner == nil || !gated[owner.UID] || !ptr.Deref(job.Spec.Suspend, false) {
			continue
		}
		patch := kube.SetField(events.Object{UID: job.UID}, "/spec/suspend", false)
		// The API server may still call the webhook for a moment, and spares only the gate's own writes.
		_, err := c.Kube.BatchV1().Jobs(job.Namespace).Patch(ctx, job.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: kube.GateManager})
		if err == nil {
			_, err = fmt.Fprintf(c.Out, "Started the launcher %s/%s\n", job.Namespace, job.Name)
		}
		failures = errors.Join(failures, kube.IgnoreGone(err))
	}
	return failures
}
