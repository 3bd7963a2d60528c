package boot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/muster-scheduler/muster/deploy/chart/rules"
	"github.com/muster-scheduler/muster/shared/credentials"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

// credentialsLifetime outlasts any sandbox, so nothing renews them.
const credentialsLifetime = 365 * 24 * time.Hour

func (p *plan) issueCertificates(ctx context.Context) error {
	return credentials.Issuer{Store: p.dir.Certificates(), Lifetime: credentialsLifetime}.Renew(ctx, time.Now())
}

// writeAccounts gives each service a ServiceAccount with the chart's rules, and a kubeconfig for it.
func (p *plan) writeAccounts(ctx context.Context, admin *rest.Config, way api.Cluster) error {
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return err
	}
	for service := range credentials.Writers {
		token, err := createAccount(ctx, client, service)
		if err != nil {
			return err
		}
		kubeconfig, err := clientcmd.Write(front.Kubeconfig(way, token))
		if err != nil {
			return err
		}
		path := p.dir.KubeconfigOf(service)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), renameio.WriteFile(path, kubeconfig, 0o640)); err != nil {
			return err
		}
	}
	return nil
}

func createAccount(ctx context.Context, client kubernetes.Interface, service string) (token string, err error) {
	granted, err := rules.OfService(service)
	if err != nil {
		return "", err
	}
	const namespace = metav1.NamespaceSystem
	meta, options := metav1.ObjectMeta{Name: "muster-" + service}, metav1.CreateOptions{}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: meta.Name}}
	accounts, rbac := client.CoreV1().ServiceAccounts(namespace), client.RbacV1()
	err = errors.Join(
		errorOf(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, options)),
		errorOf(rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: granted.Cluster}, options)),
		errorOf(rbac.Roles(namespace).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: granted.Namespace}, options)),
		errorOf(rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
		}, options)),
		errorOf(rbac.RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
		}, options)),
	)
	if err != nil {
		return "", err
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(credentialsLifetime.Seconds()))}}
	if request, err = accounts.CreateToken(ctx, meta.Name, request, options); err != nil {
		return "", err
	}
	return request.Status.Token, nil
}

func errorOf[T any](_ T, err error) error { return err }
