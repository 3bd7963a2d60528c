package webhook

import (
	"context"
	"log/slog"

	registration "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apply "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
)

// Backstop is a ValidatingAdmissionPolicy that refuses what got past hooks that were down.
// The API server runs it by itself. It and its binding have the configuration's name.
type Backstop struct {
	Policy *apply.ValidatingAdmissionPolicySpecApplyConfiguration
	Params *apply.ParamRefApplyConfiguration
	// Possible reports whether the cluster serves the kind of the params yet.
	Possible func(context.Context) (bool, error)
}

// registerBackstop reports whether the configuration's backstop is now in place. Hooks are safe without it.
func (s *Server) registerBackstop(ctx context.Context, configuration Configuration) bool {
	if configuration.Backstop == nil {
		return false
	}
	possible, err := configuration.Backstop.Possible(ctx)
	if possible {
		err = s.applyBackstop(ctx, configuration.Name, configuration.Backstop)
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("Cannot register an admission policy; until then the webhook fails closed", "name", configuration.Name, "error", err)
	}
	return possible && err == nil
}

// hasLostBackstop reports whether somebody has deleted the policy or its binding.
func (s *Server) hasLostBackstop(ctx context.Context, name string) bool {
	registrations := s.kube.AdmissionregistrationV1()
	_, policyErr := registrations.ValidatingAdmissionPolicies().Get(ctx, name, metav1.GetOptions{})
	_, bindingErr := registrations.ValidatingAdmissionPolicyBindings().Get(ctx, name, metav1.GetOptions{})
	return apierrors.IsNotFound(policyErr) || apierrors.IsNotFound(bindingErr)
}

func (s *Server) applyBackstop(ctx context.Context, name string, backstop *Backstop) error {
	owners, err := s.owners(ctx)
	if err != nil {
		return err
	}
	registrations, options := s.kube.AdmissionregistrationV1(), metav1.ApplyOptions{FieldManager: name, Force: true}
	policy := apply.ValidatingAdmissionPolicy(name).WithLabels(OwnLabels).WithOwnerReferences(owners...).WithSpec(backstop.Policy)
	if _, err := registrations.ValidatingAdmissionPolicies().Apply(ctx, policy, options); err != nil {
		return err
	}
	binding := apply.ValidatingAdmissionPolicyBinding(name).WithLabels(OwnLabels).WithOwnerReferences(owners...).
		WithSpec(apply.ValidatingAdmissionPolicyBindingSpec().WithPolicyName(name).WithParamRef(backstop.Params).WithValidationActions(registration.Deny))
	_, err = registrations.ValidatingAdmissionPolicyBindings().Apply(ctx, binding, options)
	return err
}
