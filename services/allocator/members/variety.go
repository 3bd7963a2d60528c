package members

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// An attempt weighs each of these against every kind of member. The watcher limits what one pod has, and these what a gang's pods have between them.
const (
	maxResourceNames = 256
	maxPeerRules     = 1024
	// maxRepulsions bounds the pairs of an anti-affinity term and a shape that it repels, since each is checked on
	// every node. It applies to a gang with more terms than fewTerms, which is what a single pod may have.
	maxRepulsions = 16_384
	fewTerms      = 64
)

// tooVaried returns the reason to give if the members have too many different resources or rules, or else nil.
func tooVaried(members []snapshot.Member) *events.Reason {
	if !slices.ContainsFunc(members, func(m snapshot.Member) bool { return m.Shape != members[0].Shape }) {
		return nil
	}
	var shapes cluster.Set[cluster.Shape]
	var names cluster.Set[corev1.ResourceName]
	var ports cluster.Set[events.HostPort]
	var terms cluster.Set[string]
	var kinds []snapshot.Member
	var repelling []corev1.PodAffinityTerm
	for _, m := range members {
		if shapes.Has(m.Shape) {
			continue
		}
		shapes.Add(m.Shape)
		kinds = append(kinds, m)
		for _, amount := range m.Needs.Requests {
			names.Add(amount.Name)
		}
		peers := &m.Needs.Peers
		ports.Add(peers.Ports...)
		repelling = append(repelling, addTerms(&terms, peers.AntiAffinity)...)
		addTerms(&terms, peers.Affinity)
		addTerms(&terms, peers.Preferred)
		addTerms(&terms, peers.Spread)
	}
	for _, variety := range []events.Reason{
		{Cause: events.TooLarge, Name: "kinds of resource", Need: len(names), Have: maxResourceNames},
		{Cause: events.TooLarge, Name: "different host ports", Need: len(ports), Have: maxPeerRules},
		{Cause: events.TooLarge, Name: "different affinity terms and spread constraints", Need: len(terms), Have: maxPeerRules},
	} {
		if variety.Need > variety.Have {
			return &variety
		}
	}
	if len(repelling) > fewTerms {
		if count := repulsions(repelling, kinds); count > maxRepulsions {
			return &events.Reason{Cause: events.TooLarge, Name: "pairs of an anti-affinity term and a kind of pod that it repels", Need: count, Have: maxRepulsions}
		}
	}
	return nil
}

// addTerms returns those that the set did not have.
func addTerms[T any](set *cluster.Set[string], terms []T) (added []T) {
	for i := range terms {
		if text := string(events.JSON(&terms[i])); !set.Has(text) {
			set.Add(text)
			added = append(added, terms[i])
		}
	}
	return added
}

func repulsions(terms []corev1.PodAffinityTerm, kinds []snapshot.Member) (count int) {
	for _, term := range terms {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		for i := 0; i < len(kinds) && err == nil; i++ {
			if selector.Matches(labels.Set(kinds[i].Labels)) {
				count++
			}
		}
	}
	return count
}
