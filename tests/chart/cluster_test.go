package chart_test

import (
	"context"
	"os/exec"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/muster-scheduler/muster/deploy/crds"
	"github.com/muster-scheduler/muster/shared/credentials"
	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

type cluster struct {
	*sandbox.Sandbox
	kube kubernetes.Interface
}

func TestOnACluster(t *testing.T) {
	t.Parallel()
	output(t, helm(t, "lint", "--strict", chart))
	t.Run("newest", func(t *testing.T) { onACluster(t, "") })
	t.Run("oldest", func(t *testing.T) { onACluster(t, "1.30") })
}

func onACluster(t *testing.T, emulatedVersion string) {
	t.Helper()
	c := cluster{Sandbox: sandboxtest.Start(t, sandbox.Options{Bare: true, EmulatedVersion: emulatedVersion})}
	c.kube = kubernetes.NewForConfigOrDie(c.Config)
	restricted := metav1.ObjectMeta{Name: namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}
	_, err := c.kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: restricted}, metav1.CreateOptions{})
	must(t, err)

	t.Run("certificates outlast an upgrade", c.certificatesOutlastAnUpgrade)
	t.Run("requests have queues of their own", c.queuesMusterApart)
	for name, values := range variants {
		t.Run(name+" is valid", func(t *testing.T) { c.accepts(t, values) })
	}
	t.Run("only absent CRDs are installed", c.installsOnlyAbsentCRDs)
}

// helm runs no hook, since no node would.
func (c cluster) helm(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	return helm(t, append(args, "--no-hooks", "--kubeconfig", c.Kubeconfig)...)
}

func (c cluster) certificatesOutlastAnUpgrade(t *testing.T) {
	output(t, c.helm(t, "install", "muster", chart))
	account := rest.CopyConfig(c.Config)
	account.Impersonate.UserName = "system:serviceaccount:" + namespace + ":muster-credentials"
	issuer := credentials.Issuer{Store: credentials.Secrets{Client: kubernetes.NewForConfigOrDie(account).CoreV1().Secrets(namespace)}, Lifetime: time.Hour}
	must(t, issuer.Renew(t.Context(), time.Now()))
	secrets := func() []corev1.Secret {
		list, err := c.kube.CoreV1().Secrets(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=muster"})
		must(t, err)
		return list.Items
	}
	issued := secrets()
	if len(issued) == 0 || slices.ContainsFunc(issued, func(secret corev1.Secret) bool { return len(secret.Data[corev1.TLSPrivateKeyKey]) == 0 }) {
		t.Fatal("the issuer did not fill every Secret")
	}

	// The storage of a StatefulSet cannot be changed, which must not stop an upgrade.
	output(t, c.helm(t, "upgrade", "muster", chart, "--set", "image.tag=next,nats.storage.persistent=true"))
	must(t, issuer.Renew(t.Context(), time.Now()))
	if !slices.EqualFunc(issued, secrets(), func(a, b corev1.Secret) bool { return equality.Semantic.DeepEqual(a.Data, b.Data) }) {
		t.Error("the upgrade changed a certificate")
	}

	output(t, c.helm(t, "uninstall", "muster"))
	if left := secrets(); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name)
	}
}

// accepts has the API server check each object and each pod, and muster each command line.
func (c cluster) accepts(t *testing.T, values string) {
	t.Helper()
	objects, err := client.New(c.Config, client.Options{Log: klog.Background(), DryRun: new(true), FieldValidation: metav1.FieldValidationStrict})
	must(t, err)
	for _, object := range render(t, values) {
		if object.GroupVersionKind().Group == "monitoring.coreos.com" {
			continue // the sandbox has no Prometheus operator
		}
		if pod := field[corev1.Pod](t, object, "spec", "template"); pod != nil {
			container := pod.Spec.Containers[0]
			output(t, c.Command(t.Context(), "muster", append(container.Args, "--help")...))
			if pod.Spec.SchedulerName != corev1.DefaultSchedulerName || !*container.SecurityContext.ReadOnlyRootFilesystem {
				t.Errorf("%s is not read-only, or not left to the default scheduler", object.GetName())
			}
			// As the StatefulSet controller would, and with no account or class that is yet to be made.
			if !slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == "data" }) {
				pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data"})
			}
			pod.Name, pod.Namespace, pod.Spec.ServiceAccountName, pod.Spec.PriorityClassName = object.GetName(), namespace, "", ""
			if pod.Spec.HostNetwork { // which the restricted level forbids
				pod.Namespace = metav1.NamespaceDefault
			}
			must(t, objects.Create(t.Context(), pod))
		}
		must(t, objects.Create(t.Context(), object))
	}
}

func (c cluster) installsOnlyAbsentCRDs(t *testing.T) {
	const absent, operators = "tfjobs.kubeflow.org", "mpijobs.kubeflow.org"
	meta := metadata.NewForConfigOrDie(c.Config)
	definitions := meta.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	before, err := definitions.Patch(t.Context(), operators, types.MergePatchType, []byte(`{"metadata": {"labels": null}}`), metav1.PatchOptions{})
	must(t, err)
	must(t, definitions.Delete(t.Context(), absent, metav1.DeleteOptions{}))
	must(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := definitions.Get(ctx, absent, metav1.GetOptions{})
		return err != nil, client.IgnoreNotFound(err)
	}))

	if printed := string(output(t, c.Command(t.Context(), "muster", "install-crds"))); printed != "Installed "+absent+"\n" {
		t.Errorf("muster install-crds said %q", printed)
	}
	after, err := definitions.Get(t.Context(), operators, metav1.GetOptions{})
	must(t, err)
	ours, err := crds.Installed(t.Context(), meta)
	must(t, err)
	if after.ResourceVersion != before.ResourceVersion || slices.Contains(ours, operators) || !slices.Contains(ours, absent) {
		t.Errorf("the operator's CRD went from version %s to %s, and Muster counts as its own %v", before.ResourceVersion, after.ResourceVersion, ours)
	}
}
