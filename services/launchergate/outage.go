package launchergate

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	"gomodules.xyz/jsonpatch/v2"
	registration "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	apply "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	applybatch "k8s.io/client-go/applyconfigurations/batch/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/webhook"
)

// uncheckedPods selects the launcher pods that the gate has not let through.
func uncheckedPods() *applymeta.LabelSelectorApplyConfiguration {
	return applymeta.LabelSelector().
		WithMatchLabels(map[string]string{mpi.OperatorNameLabel: mpi.OperatorName, mpi.JobRoleLabel: events.LauncherRole}).
		WithMatchExpressions(applymeta.LabelSelectorRequirement().WithKey(events.PassedLabel).WithOperator(metav1.LabelSelectorOpDoesNotExist))
}

// ofAJob leaves out the dry runs and stand-ins that are made from a launcher's template.
const ofAJob = `object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == "Job" && o.apiVersion == "batch/v1")`

// backstop refuses the pods of gated launchers while the gate is down. The API server tries it against
// every MPIJob of the namespace, but only then: otherwise [podHook] has labelled the pod first.
func backstop(clients *kube.Clients) *webhook.Backstop {
	isAnother := fmt.Sprintf(`params.metadata.name != object.metadata.labels[?%q].orValue("")`, mpi.JobNameLabel)
	isNotGated := fmt.Sprintf(`params.?spec.?launcherCreationPolicy.orValue("") != %q`, mpi.LauncherCreationPolicyWaitForWorkersReady)
	// The operator itself waits for the workers before it makes the launcher of such a job.
	const wasNeverSuspended = `params.metadata.generation == 1 && !params.?spec.?runPolicy.?suspend.orValue(false)`
	return &webhook.Backstop{
		Policy: apply.ValidatingAdmissionPolicySpec().
			WithFailurePolicy(registration.Fail).
			WithParamKind(apply.ParamKind().WithAPIVersion(mpi.SchemeGroupVersion.String()).WithKind(mpi.Kind)).
			WithMatchConstraints(apply.MatchResources().WithObjectSelector(uncheckedPods()).WithResourceRules(
				apply.NamedRuleWithOperations().WithOperations(registration.Create).WithAPIGroups("").WithAPIVersions("v1").WithResources("pods"))).
			WithMatchConditions(apply.MatchCondition().WithName("of-a-job").WithExpression(ofAJob)).
			WithValidations(apply.Validation().WithExpression(strings.Join([]string{isAnother, isNotGated, wasNeverSuspended}, " || ")).
				WithReason(metav1.StatusReasonForbidden).
				WithMessage("this launcher waits for Muster's launcher-gate, which does not answer")),
		Params: apply.ParamRef().WithSelector(applymeta.LabelSelector()).WithParameterNotFoundAction(registration.DenyAction),
		Possible: func(ctx context.Context) (bool, error) {
			err := clients.Discovery().RESTClient().Get().AbsPath("apis", mpi.GroupName, mpi.GroupVersion).Do(ctx).Error()
			return err == nil, kube.IgnoreGone(err)
		},
	}
}

// podHook labels the launcher pods that may start, and refuses those of a launcher that slipped while the gate was down.
func podHook(clients *kube.Clients) webhook.Hook {
	pass := []jsonpatch.Operation{jsonpatch.NewOperation("add", "/metadata/labels/"+strings.ReplaceAll(events.PassedLabel, "/", "~1"), "true")}
	return webhook.Hook{
		Name:       "launcher-pod",
		Resource:   corev1.SchemeGroupVersion.WithResource("pods"),
		Operations: []registration.OperationType{registration.Create},
		Objects:    uncheckedPods(),
		Conditions: map[string]string{"of-a-job": ofAJob},
		WhenDown:   registration.Ignore,
		Pass:       pass,
		Review: func(ctx context.Context, request admission.Request) admission.Response {
			var pod metav1.PartialObjectMetadata
			if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
				return admission.Denied("reading the pod: " + err.Error())
			}
			owner := metav1.GetControllerOfNoCopy(&pod)
			if owner == nil {
				return admission.Patched("", pass...)
			}
			launcher, err := insist(ctx, func() (*batchv1.Job, error) { return unreleased(ctx, clients, request.Namespace, owner.Name) })
			switch {
			case err != nil:
				return admission.Denied(err.Error())
			case launcher != nil:
				return admission.Denied("this launcher has not been released yet")
			}
			return admission.Patched("", pass...)
		},
	}
}

// unreleased returns a live launcher Job if it is gated and has not been released, or else nil.
// That includes a suspended one, for which the Job controller may still be making a pod.
func unreleased(ctx context.Context, clients *kube.Clients, namespace, name string) (*batchv1.Job, error) {
	launcher, err := clients.BatchV1().Jobs(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || (!ptr.Deref(launcher.Spec.Suspend, false) && !kube.HasSlipped(launcher)) {
		return nil, kube.IgnoreGone(err)
	}
	if job, err := gatedOwner(ctx, clients, launcher); job == nil {
		return nil, err
	}
	return launcher, nil
}

// syncSlipped suspends a gated launcher again that slipped while the gate was down. It then waits like any other.
func (s shell) syncSlipped(job *cluster.Job) {
	key := actions.Key{Verb: "suspend-launcher", Object: job.UID}
	if job.MPI == nil || !job.MPI.Gated || job.LauncherJob == nil || !job.LauncherJob.Slipped || job.LauncherJob.Finished {
		s.Actions.Cancel(key)
		return
	}
	fact := job.LauncherJob.Object
	s.Actions.Want(actions.Action{Key: key, Namespace: fact.Namespace, Run: func(ctx context.Context) error {
		live, err := unreleased(ctx, s.Kube, fact.Namespace, fact.Name)
		if live == nil || !kube.HasSlipped(live) {
			return err
		}
		patch := events.JSON([]kube.PatchOp{kube.Add("/metadata/resourceVersion", live.ResourceVersion), kube.Add("/spec/suspend", true)})
		_, err = s.Kube.BatchV1().Jobs(live.Namespace).Patch(ctx, live.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: kube.GateManager})
		return kube.IgnoreGone(err)
	}})
}

// syncUngated adds the gate's name to the release of a launcher that runs already. Otherwise it would seem to have slipped at its first retry.
func (s shell) syncUngated(job *cluster.Job) {
	key := actions.Key{Verb: "adopt-launcher", Object: job.UID}
	if job.MPI == nil || !job.MPI.Gated || job.LauncherJob == nil || !job.LauncherJob.Ungated {
		s.Actions.Cancel(key)
		return
	}
	fact := job.LauncherJob.Object
	s.Actions.Want(actions.Action{Key: key, Namespace: fact.Namespace, Run: func(ctx context.Context) error {
		launchers := s.Kube.BatchV1().Jobs(fact.Namespace)
		live, err := launchers.Get(ctx, fact.Name, metav1.GetOptions{})
		if err == nil && kube.RunsUngated(live) {
			release := applybatch.Job(live.Name, live.Namespace).WithUID(live.UID).WithResourceVersion(live.ResourceVersion).WithSpec(applybatch.JobSpec().WithSuspend(false))
			_, err = launchers.Apply(ctx, release, metav1.ApplyOptions{FieldManager: kube.GateManager})
		}
		return kube.IgnoreGone(err)
	}})
}
