package watcher

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/muster-scheduler/muster/events"
)

// Kubernetes bounds none of these lists, and deciding costs their product with the nodes or with each other.
// Each limit is far beyond any real use.
const (
	maxAmounts      = 128
	maxNodeAmounts  = 256
	maxTolerations  = 256
	maxRequirements = 1024
	maxPeerTerms    = 64
	maxPorts        = 1024
	maxClaims       = 256
	maxPolicies     = 256
)

func excess(limit int, what string) string { return fmt.Sprintf("more than %d %s", limit, what) }

// cutter cuts lists to their limits, and remembers the first that was too long.
type cutter struct{ excess string }

func (c *cutter) exceeds(count, limit int, what string) bool {
	if count > limit && c.excess == "" {
		c.excess = excess(limit, what)
	}
	return count > limit
}

func cut[T any](c *cutter, list *[]T, limit int, what string) {
	if c.exceeds(len(*list), limit, what) {
		*list = (*list)[:limit]
	}
}

// limitTemplate keeps a pod with too long a list from being placed. One that is bound counts with what is within the limits.
func limitTemplate(t *events.Template) {
	var c cutter
	needs := &t.Needs
	if c.exceeds(len(needs.Requests), maxAmounts, "kinds of resource") {
		needs.Requests = commonest(needs.Requests, maxAmounts)
	}
	if c.exceeds(requirementsOf(needs.Rules), maxRequirements, "requirements in its node selector and node affinity") {
		needs.Rules.Selector, needs.Rules.Affinity = nil, nil
	}
	cut(&c, &needs.Rules.Tolerations, maxTolerations, "tolerations")
	cut(&c, &needs.Peers.Affinity, maxPeerTerms, "pod affinity terms")
	cut(&c, &needs.Peers.AntiAffinity, maxPeerTerms, "pod anti-affinity terms")
	cut(&c, &needs.Peers.Preferred, maxPeerTerms, "preferred pod affinity and anti-affinity terms")
	cut(&c, &needs.Peers.Spread, maxPeerTerms, "topology spread constraints")
	cut(&c, &needs.Peers.Ports, maxPorts, "host ports")
	cut(&c, &t.Volumes, maxClaims, "volume claims")
	needs.Unsupported = cmp.Or(needs.Unsupported, c.excess)
}

func requirementsOf(rules events.NodeRules) int {
	count := len(rules.Selector)
	add := func(term corev1.NodeSelectorTerm) { count += max(1, len(term.MatchExpressions)+len(term.MatchFields)) }
	if rules.Affinity == nil {
		return count
	}
	if required := rules.Affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			add(term)
		}
	}
	for _, term := range rules.Affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		add(term.Preference)
	}
	return count
}

// limitAmounts cuts a list of a spec, and returns the fault if it had to.
func limitAmounts(amounts *events.Resources, path ...string) *field.Error {
	count := len(*amounts)
	if count <= maxAmounts {
		return nil
	}
	*amounts = commonest(*amounts, maxAmounts)
	return field.TooMany(field.NewPath("spec", path...), count, maxAmounts)
}

// wellKnown are kept before any made-up name, however short that is.
var wellKnown = []corev1.ResourceName{corev1.ResourcePods, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage, "nvidia.com/gpu", "amd.com/gpu"}

// commonest keeps so many amounts: the well-known ones, and then those with the shortest names.
func commonest(amounts events.Resources, limit int) events.Resources {
	if len(amounts) <= limit {
		return amounts
	}
	rank := func(amount events.Amount) int {
		if slices.Contains(wellKnown, amount.Name) {
			return 0
		}
		return len(amount.Name)
	}
	kept := slices.SortedStableFunc(slices.Values(amounts), func(a, b events.Amount) int { return rank(a) - rank(b) })[:limit]
	return slices.SortedFunc(slices.Values(kept), func(a, b events.Amount) int { return cmp.Compare(a.Name, b.Name) })
}
