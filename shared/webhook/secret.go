package webhook

import (
	"bytes"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/util/retry"
)

// OwnLabels are on all that a server makes, so that one command can remove it.
var OwnLabels = labels.Set{"app.kubernetes.io/managed-by": "muster"}

// refresh returns the Secret, with a usable keyring, and serves under that from now on.
func (s *Server) refresh(ctx context.Context) (*corev1.Secret, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 6*timeout)
	defer cancel()
	var secret *corev1.Secret
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		secret, err = s.ensureSecret(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("keeping the webhook's Secret %s/%s: %w", s.options.Namespace, s.options.Secret, err)
	}
	read := keyring(secret.Data)
	if !bytes.Equal(read[current], s.keyring[current]) {
		certificate, err := read.issue(s.endpoint.host)
		if err != nil {
			return nil, err
		}
		s.certificate.Store(certificate)
	}
	s.keyring = read
	return secret, nil
}

// ensureSecret makes the Secret by an apply, which unlike a create can be allowed for one name alone,
// and fills it by an update, which only one of two replicas can win.
func (s *Server) ensureSecret(ctx context.Context) (*corev1.Secret, error) {
	secrets := s.kube.CoreV1().Secrets(s.options.Namespace)
	secret, err := secrets.Get(ctx, s.options.Secret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		var owners []*applymeta.OwnerReferenceApplyConfiguration
		if owners, err = s.owners(ctx); err != nil {
			return nil, err
		}
		empty := applycore.Secret(s.options.Secret, s.options.Namespace).WithLabels(OwnLabels).WithOwnerReferences(owners...)
		secret, err = secrets.Apply(ctx, empty, metav1.ApplyOptions{FieldManager: s.options.Secret, Force: true})
	}
	if err != nil || keyring(secret.Data).usable() {
		return secret, err
	}
	// A Secret that was lost is put back as it was, since that is what the API server trusts.
	secret.Data = s.keyring
	if !s.keyring.usable() {
		if secret.Data, err = newKeyring(); err != nil {
			return nil, err
		}
	}
	return secrets.Update(ctx, secret, metav1.UpdateOptions{})
}

// owners fails once the owner is gone, so that a replica which outlives an uninstall leaves nothing behind.
func (s *Server) owners(ctx context.Context) ([]*applymeta.OwnerReferenceApplyConfiguration, error) {
	if s.options.Owner == "" {
		return nil, nil
	}
	role, err := s.kube.RbacV1().ClusterRoles().Get(ctx, s.options.Owner, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the --webhook-owner: %w", err)
	}
	return []*applymeta.OwnerReferenceApplyConfiguration{
		applymeta.OwnerReference().WithAPIVersion(rbacv1.SchemeGroupVersion.String()).WithKind("ClusterRole").WithName(role.Name).WithUID(role.UID),
	}, nil
}
