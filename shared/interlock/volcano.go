package interlock

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/shared/kube"
)

// How Volcano's scheduler and controller can be told: by the app label of its chart, and by the names of its programs.
var (
	volcanoApps     = []string{"volcano-scheduler", "volcano-controller"}
	volcanoPrograms = []string{"vc-scheduler", "vc-controller-manager"}
)

// volcanoHomes are the namespaces in which a sign is believed as it stands. Only administrators write to them.
var volcanoHomes = []string{"volcano-system", metav1.NamespaceSystem}

// volcanoProbes look in three places. A Deployment shows Volcano before its pod starts and between
// two pods, a pod shows it until it has really ended, and a Lease shows one that runs outside the
// cluster. Leases alone would not do: Volcano's chart turns leader election off.
func volcanoProbes(client kubernetes.Interface) []probe {
	leases := client.CoordinationV1().Leases(metav1.NamespaceAll)
	return []probe{
		probeOf(client.AppsV1().Deployments(metav1.NamespaceAll), metav1.ListOptions{}, readDeployment),
		probeOf(client.CoreV1().Pods(metav1.NamespaceAll), metav1.ListOptions{LabelSelector: "app in (" + strings.Join(volcanoApps, ",") + ")"}, readPod),
		probeOf(leases, named("volcano"), readLease),
		probeOf(leases, named("vc-controller-manager"), readLease),
	}
}

// IsVolcano reports whether a pod with these labels and this spec runs Volcano's scheduler or controller.
func IsVolcano(labels map[string]string, spec *corev1.PodSpec) bool {
	return HasVolcanoLabel(labels) || slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return kube.Runs(&c, volcanoPrograms...) })
}

// HasVolcanoLabel reports whether a pod with these labels stops Muster by itself, with no Deployment.
func HasVolcanoLabel(labels map[string]string) bool {
	return slices.Contains(volcanoApps, labels["app"])
}

func readDeployment(deployment *appsv1.Deployment) sign {
	template, status := &deployment.Spec.Template, deployment.Status
	pods := ptr.Deref(deployment.Spec.Replicas, 1) + status.Replicas + ptr.Deref(status.TerminatingReplicas, 0)
	if pods == 0 || !IsVolcano(template.Labels, &template.Spec) {
		return sign{}
	}
	return sign{volcano: describe("Deployment", deployment), account: accountToCheck(deployment.Namespace, &template.Spec)}
}

func readPod(pod *corev1.Pod) sign {
	if kube.IsFinished(pod) {
		return sign{}
	}
	return sign{volcano: describe("Pod", pod), account: accountToCheck(pod.Namespace, &pod.Spec)}
}

// readLease goes by the time, because Volcano does not release its leases when it stops.
func readLease(lease *coordinationv1.Lease) sign {
	spec := lease.Spec
	if ptr.Deref(spec.HolderIdentity, "") == "" || spec.RenewTime == nil || !slices.Contains(volcanoHomes, lease.Namespace) {
		return sign{}
	}
	return sign{volcano: describe("Lease", lease), until: spec.RenewTime.Add(time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0)) * time.Second)}
}

func accountToCheck(namespace string, spec *corev1.PodSpec) types.NamespacedName {
	if slices.Contains(volcanoHomes, namespace) {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: namespace, Name: cmp.Or(spec.ServiceAccountName, "default")}
}

// mayActAsVolcano keeps a user who merely names a pod after Volcano from stopping everybody's jobs. In doubt it says yes.
func mayActAsVolcano(ctx context.Context, client kubernetes.Interface, account types.NamespacedName) bool {
	ctx, cancel := context.WithTimeout(ctx, recheck)
	defer cancel()
	review, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               serviceaccount.MakeUsername(account.Namespace, account.Name),
			Groups:             append(serviceaccount.MakeGroupNames(account.Namespace), user.AllAuthenticated),
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "update", Group: scheduling.GroupName, Resource: "podgroups"},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		slog.Warn("Cannot tell whether a service account has Volcano's rights", "account", account, "error", err)
	}
	return err != nil || review.Status.Allowed
}

func describe(kind string, object metav1.Object) string {
	return fmt.Sprintf("%s %s/%s", kind, object.GetNamespace(), object.GetName())
}
