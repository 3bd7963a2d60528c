package launchergate

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"strconv"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	"gomodules.xyz/jsonpatch/v2"
	registration "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/webhook"
)

// What the API server asks of an update of a Job, in CEL.
var (
	isLauncher = fmt.Sprintf(`object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == %q && o.apiVersion == %q)`, mpi.Kind, mpi.SchemeGroupVersion)
	byTheGate  = fmt.Sprintf(`request.?options.?fieldManager.orValue("") == %q`, kube.GateManager)
	starts     = `oldObject.spec.?suspend.orValue(false) && !object.spec.?suspend.orValue(false)`
	stops      = `!oldObject.spec.?suspend.orValue(false) && object.spec.?suspend.orValue(false)`
	podsPass   = fmt.Sprintf(`%q in object.spec.template.?metadata.?labels.orValue({})`, events.PassedLabel)
)

// Webhook keeps gated launchers suspended, and sees nothing but attempts to start a launcher.
//
// An update by the stock operator must not fail: it counts each event about a job as a failure until a sync
// succeeds, and so can back off for 1,000 s at once. Its updates therefore pass while the gate is down.
func Webhook(clients *kube.Clients) webhook.Configuration {
	flag := webhook.Hook{
		Resource:   batchv1.SchemeGroupVersion.WithResource("jobs"),
		Operations: []registration.OperationType{registration.Update},
		Review: func(ctx context.Context, request admission.Request) admission.Response {
			return hold(ctx, clients, request)
		},
	}
	open, closed := flag, flag
	open.Name, open.Backstopped = "launcher-gate", true
	open.Conditions = map[string]string{"starts": starts, "is-launcher": isLauncher, "not-the-gate": "!(" + byTheGate + ")", "pods-are-checked": "!(" + podsPass + ")"}
	// A start that the backstop would not catch has to fail. So has the gate's own suspending of a
	// launcher that slipped, or a gate that the API server cannot reach would fight the operator over the flag.
	closed.Name = "launcher-gate-strict"
	closed.Conditions = map[string]string{"is-launcher": isLauncher, "needs-the-gate": fmt.Sprintf("%s ? %s : %s && %s", byTheGate, stops, starts, podsPass)}
	return webhook.Configuration{
		Name: kube.GateManager, WhenDown: registration.Fail,
		Mutating: []webhook.Hook{open, closed, podHook(clients)}, Backstop: backstop(clients),
	}
}

// hold keeps a gated launcher suspended. Its patch is the same every time within
// a generation, so the operator's repeats change nothing and start no loop.
func hold(ctx context.Context, clients *kube.Clients, request admission.Request) admission.Response {
	var updated batchv1.Job
	if err := json.Unmarshal(request.Object.Raw, &updated); err != nil {
		return admission.Denied("reading the Job: " + err.Error())
	}
	if ptr.Deref(updated.Spec.Suspend, false) {
		return admission.Allowed("")
	}
	job, err := insist(ctx, func() (*mpi.MPIJob, error) { return gatedOwner(ctx, clients, &updated) })
	if err != nil {
		return admission.Denied(err.Error())
	}
	if job == nil {
		return admission.Allowed("")
	}
	annotations := map[string]string{}
	maps.Copy(annotations, updated.Annotations)
	annotations[events.SyncedAnnotation] = strconv.FormatInt(job.Generation, 10)
	return admission.Patched("", jsonpatch.NewOperation("add", "/spec/suspend", true), jsonpatch.NewOperation("add", "/metadata/annotations", annotations))
}

// gatedOwner returns a launcher's live MPIJob, or nil unless there is one and it is gated.
func gatedOwner(ctx context.Context, clients *kube.Clients, launcher metav1.Object) (*mpi.MPIJob, error) {
	owner := kube.OwningMPIJob(launcher)
	if owner == nil {
		return nil, nil
	}
	job, err := clients.MPI.KubeflowV2beta1().MPIJobs(launcher.GetNamespace()).Get(ctx, owner.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && (job.UID != owner.UID || !kube.IsGated(job))) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the launcher policy of MPIJob %s: %w", owner.Name, err)
	}
	return job, nil
}

// insist reads until the API server gives up on the review. A replica
// that cannot read then counts as down, where a refusal would fail the operator's sync.
func insist[T any](ctx context.Context, read func() (T, error)) (value T, err error) {
	_ = wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(context.Context) (bool, error) {
		value, err = read()
		return err == nil, nil
	})
	if err != nil {
		slog.Warn("Cannot review the start of a launcher", "error", err)
	}
	return value, err
}
