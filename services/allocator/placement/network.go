package placement

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// network is the tiers of the cluster's network, from its HyperNodes or else from node labels.
type network struct {
	state  *cluster.State
	labels []string

	known bool
	tiers []networkTier // narrowest first
}

type networkTier struct {
	number int
	names  []string
	*partition
	// upTo puts each node into its widest domain of this tier or below.
	upTo *partition
}

// Reach is a resolved networkTopology: how far apart in the network the members of a gang or subgroup may be.
type Reach struct {
	// tiers are those to look for a domain in, narrowest first.
	tiers []networkTier
	// within has the domains of a hard limit: all members must be in one of them. It is nil if there is no such limit.
	within *partition
}

// ForgetNetwork must be called when a HyperNode changes.
func (f *Fleet) ForgetNetwork() { f.network.known = false }

// ReachOfGroup is ReachOf for a whole gang. A topology key makes a network of one tier, which the gang may not leave.
func (f *Fleet) ReachOfGroup(group *events.PodGroup) (*Reach, error) {
	if group.TopologyKey == "" {
		return f.ReachOf(group.Network)
	}
	domains := f.partitionBy(group.TopologyKey)
	return &Reach{tiers: []networkTier{{partition: domains}}, within: domains}, nil
}

// ReachOf resolves a networkTopology, which may be nil. The result is valid until a node changes. An error says why it cannot be met.
func (f *Fleet) ReachOf(spec *scheduling.NetworkTopologySpec) (*Reach, error) {
	if spec == nil {
		return nil, nil
	}
	tiers := f.networkTiers()
	if spec.Mode == scheduling.SoftNetworkTopologyMode || (spec.HighestTierAllowed == nil && spec.HighestTierName == "") {
		return &Reach{tiers: tiers}, nil
	}
	if len(tiers) == 0 {
		return nil, errors.New("the cluster has no HyperNodes, and no topology labels are configured")
	}
	var highest int
	switch named := slices.IndexFunc(tiers, func(t networkTier) bool { return slices.Contains(t.names, spec.HighestTierName) }); {
	case spec.HighestTierAllowed != nil && spec.HighestTierName != "":
		return nil, errors.New("it sets both highestTierAllowed and highestTierName")
	case spec.HighestTierAllowed != nil:
		highest = *spec.HighestTierAllowed
	case named >= 0:
		highest = tiers[named].number
	default:
		return nil, fmt.Errorf("no tier is named %q", spec.HighestTierName)
	}
	above := slices.IndexFunc(tiers, func(t networkTier) bool { return t.number > highest })
	switch {
	case above == 0:
		return nil, fmt.Errorf("the narrowest tier is %d, above the %d allowed", tiers[0].number, highest)
	case above > 0:
		tiers = tiers[:above]
	case highest > tiers[len(tiers)-1].number:
		return &Reach{tiers: tiers}, nil // as in Volcano, the whole cluster is the tier above the widest
	}
	return &Reach{tiers: tiers, within: tiers[len(tiers)-1].upTo}, nil
}

func (f *Fleet) networkTiers() []networkTier {
	if f.network.known {
		return f.network.tiers
	}
	tiers := f.hyperNodeTiers()
	if len(tiers) == 0 {
		tiers = f.labelTiers()
	}
	for i := range tiers {
		tiers[i].upTo = f.newPartition(func(n *node) (string, bool) {
			for j, t := range slices.Backward(tiers[:i+1]) {
				if domain := t.of[n.slot]; domain != none {
					return fmt.Sprintf("%d/%09d", j, domain), true
				}
			}
			return "", false
		})
	}
	f.network.tiers, f.network.known = tiers, true
	return tiers
}

// labelTiers names a domain by the values of its label and of all wider ones, since racks in two blocks may share a name.
func (f *Fleet) labelTiers() (tiers []networkTier) {
	for keys := f.network.labels; len(keys) > 0; keys = keys[:len(keys)-1] {
		own := keys[len(keys)-1]
		tiers = append(tiers, networkTier{number: len(tiers) + 1, names: []string{own}, partition: f.newPartition(func(n *node) (string, bool) {
			var path []string
			for _, key := range keys {
				path = append(path, n.fact.Labels[key])
			}
			return strings.Join(path, "/"), n.fact.Labels[own] != ""
		})})
	}
	return tiers
}

// hyperNodeTiers builds the tiers from the narrowest up, so a HyperNode can only contain those of lower tiers,
// and no loop can form. A node that is in two HyperNodes of one tier goes to the first by name.
func (f *Fleet) hyperNodeTiers() (tiers []networkTier) {
	byTier := map[int][]*events.HyperNode{}
	for h := range cluster.All[*events.HyperNode](f.network.state) {
		if !h.Unreadable {
			byTier[h.Spec.Tier] = append(byTier[h.Spec.Tier], h)
		}
	}
	below := map[string][]*node{}
	for _, number := range slices.Sorted(maps.Keys(byTier)) {
		tier, owners, found := networkTier{number: number}, map[*node]string{}, map[string][]*node{}
		for _, h := range slices.SortedFunc(slices.Values(byTier[number]), func(a, b *events.HyperNode) int { return cmp.Compare(a.Name, b.Name) }) {
			if h.Spec.TierName != "" && !slices.Contains(tier.names, h.Spec.TierName) {
				tier.names = append(tier.names, h.Spec.TierName)
			}
			for _, member := range h.Spec.Members {
				for _, n := range f.nodesOf(member, below) {
					if owners[n] == "" {
						owners[n] = h.Name
						found[h.Name] = append(found[h.Name], n)
					}
				}
			}
		}
		maps.Copy(below, found)
		tier.partition = f.newPartition(func(n *node) (string, bool) { return owners[n], owners[n] != "" })
		tiers = append(tiers, tier)
	}
	return tiers
}

func (f *Fleet) nodesOf(member topology.MemberSpec, below map[string][]*node) (nodes []*node) {
	selector := member.Selector
	if exact := selector.ExactMatch; exact != nil {
		if member.Type == topology.MemberTypeHyperNode {
			return below[exact.Name]
		}
		if n := f.nodes[exact.Name]; n != nil {
			nodes = append(nodes, n)
		}
		return nodes
	}
	named := func(string) bool { return false }
	if selector.RegexMatch != nil {
		if pattern, err := regexp.Compile(selector.RegexMatch.Pattern); err == nil {
			named = pattern.MatchString
		}
	}
	if member.Type == topology.MemberTypeHyperNode {
		for name, theirs := range below {
			if named(name) {
				nodes = append(nodes, theirs...)
			}
		}
		return nodes
	}
	byLabels := parseSelector(selector.LabelMatch)
	for _, n := range f.slots {
		if named(n.fact.Name) || byLabels.Matches(labels.Set(n.fact.Labels)) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}
