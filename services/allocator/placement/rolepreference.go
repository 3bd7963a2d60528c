package placement

import "slices"

// roleCounts counts a gang's members by node and role.
type roleCounts struct {
	nodes []*node // in order of first use
	on    map[*node]map[string]int
}

func (r *roleCounts) add(n *node, role string, count int) {
	if r.on[n] == nil {
		if r.on == nil {
			r.on = map[*node]map[string]int{}
		}
		r.on[n] = map[string]int{}
		r.nodes = append(r.nodes, n)
	}
	r.on[n][role] += count
}

// topologyScore is how well a node suits a member by the task topology. Scores are compared element by
// element, in the order of the constants below. A node with no member of the gang scores all zeros.
type topologyScore [6]int

const (
	awayFromOwnRole = iota
	nearAffineRole
	nearOwnRole
	awayFromAntiAffineRoles
	// evenShare divides a role evenly between the nodes that have its affine roles.
	evenShare
	// fewNodes packs the members that fit beside no affine role together, instead of one to a node.
	fewNodes
)

// rolePreference is what a Topology asks of one role.
type rolePreference struct {
	role string
	// These say whether members of the role want to share a node with each other, or to avoid that.
	selfAffinity, selfAntiAffinity bool
	// These are the other roles that it wants to share a node with, and to avoid.
	affineRoles, antiAffineRoles []string
}

func (t *Topology) preferenceOf(role string) rolePreference {
	if t == nil {
		return rolePreference{}
	}
	pref := rolePreference{role: role, selfAffinity: t.together.holds(role, role), selfAntiAffinity: t.apart.holds(role, role)}
	for _, other := range t.Roles {
		if other != role && t.together.holds(role, other) {
			pref.affineRoles = append(pref.affineRoles, other)
		}
		if other != role && t.apart.holds(role, other) {
			pref.antiAffineRoles = append(pref.antiAffineRoles, other)
		}
	}
	return pref
}

func (t rolePreference) scoreOf(roles map[string]int) (score topologyScore) {
	own := roles[t.role]
	if t.selfAntiAffinity {
		score[awayFromOwnRole] = -own
	}
	if t.selfAffinity && own > 0 {
		score[nearOwnRole] = 1
	}
	if slices.ContainsFunc(t.affineRoles, func(role string) bool { return roles[role] > 0 }) {
		score[nearAffineRole], score[evenShare] = 1, -own
	}
	if own > 0 && len(t.affineRoles) > 0 {
		score[fewNodes] = 1
	}
	for _, role := range t.antiAffineRoles {
		score[awayFromAntiAffineRoles] -= roles[role]
	}
	return score
}

func (t rolePreference) indifferent() bool {
	return !t.selfAffinity && !t.selfAntiAffinity && len(t.affineRoles)+len(t.antiAffineRoles) == 0
}

// placeByTopology places members one at a time, each on the node with the best topologyScore.
func (a *attempt) placeByTopology(b *batch, count int, pref rolePreference) {
	b.maxCompanions = plenty
	for range count {
		n := a.bestNode(b, pref)
		if n == nil {
			return
		}
		a.put(b, n, 1)
	}
}

func (a *attempt) bestNode(b *batch, pref rolePreference) *node {
	var best *node
	var bestScore, neutral topologyScore
	for _, n := range a.roles.nodes {
		if a.fitNow(b, n, 1) == 0 {
			continue
		}
		if score := pref.scoreOf(a.roles.on[n]); best == nil || slices.Compare(score[:], bestScore[:]) > 0 {
			best, bestScore = n, score
		}
	}
	if best != nil && slices.Compare(bestScore[:], neutral[:]) > 0 {
		return best
	}
	if n := a.roomiestNeutralNode(b, pref); n != nil {
		return n
	}
	return best
}

// roomiestNeutralNode chooses among the nodes whose topologyScore is zero. It returns the first that fits
// the most of the member's companions as well, so that they can follow it.
func (a *attempt) roomiestNeutralNode(b *batch, pref rolePreference) *node {
	companions, all := a.companionsOf(b, pref)
	var best *node
	var free vector
	most := -1
	for n := range a.candidates(b) {
		if a.fitNow(b, n, 1) == 0 || pref.scoreOf(a.roles.on[n]) != (topologyScore{}) {
			continue
		}
		free = append(free[:0], n.free...)
		b.takeFrom(free, 1)
		fit := 0
		for _, c := range companions {
			if count := c.batch.fitInto(free, a.maxFitWithoutClaims(c.batch, n, c.count)); count > 0 {
				c.batch.takeFrom(free, count)
				fit += count
			}
		}
		if fit > most {
			best, most = n, fit
		}
		if most >= min(all, b.maxCompanions) {
			break
		}
	}
	if most < all {
		b.maxCompanions = most
	}
	return best
}

// companion is a number of unplaced members of one batch that want to share a node with the member being placed.
type companion struct {
	batch *batch
	count int
}

// companionsOf returns the companions of a batch's next member, and their total. If the batch's
// members avoid each other, the companions are divided between them.
func (a *attempt) companionsOf(b *batch, pref rolePreference) (companions []companion, all int) {
	hosts := 1
	if pref.selfAntiAffinity {
		hosts = max(1, b.wanted-b.placed)
	}
	awaitsAffineRoles := slices.ContainsFunc(a.batches, func(other *batch) bool {
		return other.placed < other.wanted && slices.Contains(pref.affineRoles, other.Role)
	})
	for _, other := range a.batches {
		count := other.wanted - other.placed
		if other == b {
			count--
		}
		switch {
		case count <= 0:
			continue
		case other.Role == b.Role && !pref.selfAntiAffinity && (pref.selfAffinity || awaitsAffineRoles):
		case slices.Contains(pref.affineRoles, other.Role):
			count = (count + hosts - 1) / hosts
			if a.Topology.apart.holds(other.Role, other.Role) {
				count = 1
			}
		default:
			continue
		}
		companions = append(companions, companion{other, count})
		all += count
	}
	return companions, all
}
