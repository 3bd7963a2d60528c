package webhook

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	apply "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/muster-scheduler/muster/events"
)

// Configuration is the webhooks of one service. It stays in the cluster when the process ends.
type Configuration struct {
	Name string
	// WhenDown is what the API server does with a request while no replica answers.
	WhenDown             registration.FailurePolicyType
	Mutating, Validating []Hook
	// Backstop is set if a hook is Backstopped.
	Backstop *Backstop
}

// Hook reviews the requests for one resource. It may have no side effects.
type Hook struct {
	// Name is unique in the process. Users see it in refusals.
	Name       string
	Resource   schema.GroupVersionResource
	Operations []registration.OperationType
	// Conditions are CEL expressions, by name. The API server calls only if all are true.
	Conditions map[string]string
	// Objects, if set, narrows by labels, which costs the API server less than a condition.
	Objects *applymeta.LabelSelectorApplyConfiguration
	Review  admission.HandlerFunc
	// Pass is the patch, if any, that a request gets while the server abstains.
	Pass []jsonpatch.Operation
	// WhenDown, if set, takes the place of the configuration's.
	WhenDown registration.FailurePolicyType
	// Backstopped makes it fail open once the configuration's Backstop is registered.
	Backstopped bool
}

func (h Hook) path() string { return "/" + h.Name }

func (h Hook) fullName() string { return h.Name + ".muster.sh" }

func (c Configuration) byKind() map[string][]Hook {
	return map[string][]Hook{"MutatingWebhookConfiguration": c.Mutating, "ValidatingWebhookConfiguration": c.Validating}
}

// lead registers the configuration, and keeps its trust up to date for the rest of the term.
func (s *Server) lead(term context.Context, configuration Configuration) error {
	var published []byte
	backed := false
	step := func(ctx context.Context) error {
		secret, err := s.refresh(ctx)
		if err != nil {
			return err
		}
		if now := (backed && !s.hasLostBackstop(ctx, configuration.Name)) || s.registerBackstop(ctx, configuration); now != backed {
			backed, published = now, nil
		}
		ring := keyring(secret.Data)
		bundle, err := ring.bundle()
		switch {
		case err != nil:
			return err
		case !bytes.Equal(bundle, published):
			// A rotation waits for a later step, by when the API server has taken this in.
			if err = s.register(ctx, configuration, bundle, backed); err == nil {
				published = bundle
			}
		case ring.age() >= s.options.Rotation:
			if secret.Data, err = ring.rotated(); err == nil {
				_, err = s.kube.CoreV1().Secrets(secret.Namespace).Update(ctx, secret, metav1.UpdateOptions{})
			}
		}
		return err
	}
	if err := step(term); err != nil {
		return err
	}
	slog.Info("Registered a webhook; the API server must be able to reach it", "name", configuration.Name, "host", s.endpoint.host, "listen", s.listener.Addr())
	go func() {
		_ = wait.PollUntilContextCancel(term, s.options.poll(), false, func(ctx context.Context) (bool, error) {
			if err := step(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("Cannot rotate the webhook's certificate; the old one stays in use", "error", err)
			}
			return false, nil
		})
	}()
	return nil
}

// register writes both kinds of configuration from the one type, since they differ in no field that is used here.
func (s *Server) register(ctx context.Context, configuration Configuration, bundle []byte, backed bool) error {
	owners, err := s.owners(ctx)
	if err != nil {
		return err
	}
	for kind, hooks := range configuration.byKind() {
		if len(hooks) == 0 {
			continue
		}
		object := apply.ValidatingWebhookConfiguration(configuration.Name).WithKind(kind).WithLabels(OwnLabels).WithOwnerReferences(owners...)
		for _, hook := range hooks {
			whenDown := cmp.Or(hook.WhenDown, configuration.WhenDown)
			if hook.Backstopped && backed {
				whenDown = registration.Ignore
			}
			object.WithWebhooks(hook.describe().WithFailurePolicy(whenDown).WithClientConfig(s.endpoint.client(hook.path()).WithCABundle(bundle...)))
		}
		err := s.kube.AdmissionregistrationV1().RESTClient().Patch(types.ApplyPatchType).Resource(strings.ToLower(kind)+"s").Name(configuration.Name).
			Param("fieldManager", configuration.Name).Param("force", "true").Body(events.JSON(object)).Do(ctx).Error()
		if err != nil {
			return fmt.Errorf("registering the webhook %s: %w", configuration.Name, err)
		}
	}
	return nil
}

func (h Hook) describe() *apply.ValidatingWebhookApplyConfiguration {
	described := apply.ValidatingWebhook().
		WithName(h.fullName()).
		WithRules(apply.RuleWithOperations().WithOperations(h.Operations...).
			WithAPIGroups(h.Resource.Group).WithAPIVersions(h.Resource.Version).WithResources(h.Resource.Resource)).
		WithObjectSelector(h.Objects).
		WithSideEffects(registration.SideEffectClassNone).
		WithAdmissionReviewVersions("v1").
		WithTimeoutSeconds(int32(timeout / time.Second))
	for _, name := range slices.Sorted(maps.Keys(h.Conditions)) {
		described.WithMatchConditions(apply.MatchCondition().WithName(name).WithExpression(h.Conditions[name]))
	}
	return described
}
