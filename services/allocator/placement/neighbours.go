package placement

import "slices"

// neighbours counts a gang's members by node and role.
type neighbours struct {
	nodes []*node // in order of first use
	on    map[*node]map[string]int
}

func (h *neighbours) add(n *node, role string, count int) {
	if h.on[n] == nil {
		if h.on == nil {
			h.on = map[*node]map[string]int{}
		}
		h.on[n] = map[string]int{}
		h.nodes = append(h.nodes, n)
	}
	h.on[n][role] += count
}

// appeal is how well a node suits a member, most weighty first. A node with none of the gang has all zeros.
type appeal [6]int

const (
	awayFromOwnRole = iota
	nearPartner
	nearOwnRole
	awayFromRivals
	// evenShare divides a role between the nodes of its partners.
	evenShare
	// fewNodes keeps the members that no partner has room for from opening a node each.
	fewNodes
)

// taste is a Topology as one role sees it.
type taste struct {
	role             string
	gathers, spreads bool
	partners, rivals []string
}

func (t *Topology) tasteOf(role string) taste {
	if t == nil {
		return taste{}
	}
	likes := taste{role: role, gathers: t.together.holds(role, role), spreads: t.apart.holds(role, role)}
	for _, other := range t.Roles {
		if other != role && t.together.holds(role, other) {
			likes.partners = append(likes.partners, other)
		}
		if other != role && t.apart.holds(role, other) {
			likes.rivals = append(likes.rivals, other)
		}
	}
	return likes
}

func (t taste) appealOf(roles map[string]int) (score appeal) {
	own := roles[t.role]
	if t.spreads {
		score[awayFromOwnRole] = -own
	}
	if t.gathers && own > 0 {
		score[nearOwnRole] = 1
	}
	if slices.ContainsFunc(t.partners, func(partner string) bool { return roles[partner] > 0 }) {
		score[nearPartner], score[evenShare] = 1, -own
	}
	if own > 0 && len(t.partners) > 0 {
		score[fewNodes] = 1
	}
	for _, rival := range t.rivals {
		score[awayFromRivals] -= roles[rival]
	}
	return score
}

func (t taste) indifferent() bool {
	return !t.gathers && !t.spreads && len(t.partners)+len(t.rivals) == 0
}

// mingle places members one at a time, each on the node that suits its role best.
func (a *attempt) mingle(b *batch, count int, likes taste) {
	b.company = plenty
	for range count {
		n := a.bestNode(b, likes)
		if n == nil {
			return
		}
		a.put(b, n, 1)
	}
}

func (a *attempt) bestNode(b *batch, likes taste) *node {
	var best *node
	var bestScore, neutral appeal
	for _, n := range a.roles.nodes {
		if a.room(b, n, 1) == 0 {
			continue
		}
		if score := likes.appealOf(a.roles.on[n]); best == nil || slices.Compare(score[:], bestScore[:]) > 0 {
			best, bestScore = n, score
		}
	}
	if best != nil && slices.Compare(bestScore[:], neutral[:]) > 0 {
		return best
	}
	if n := a.roomiestNeutralNode(b, likes); n != nil {
		return n
	}
	return best
}

// roomiestNeutralNode returns the first node, among those that neither draw nor
// repel the member, with room for the most of the company that will want to join it.
func (a *attempt) roomiestNeutralNode(b *batch, likes taste) *node {
	company, all := a.companyOf(b, likes)
	var best *node
	var free vector
	most := -1
	for n := range a.candidates(b) {
		if a.room(b, n, 1) == 0 || likes.appealOf(a.roles.on[n]) != (appeal{}) {
			continue
		}
		free = append(free[:0], n.free...)
		b.takeFrom(free, 1)
		fit := 0
		for _, guest := range company {
			if count := guest.batch.fitInto(free, a.space(guest.batch, n, guest.count)); count > 0 {
				guest.batch.takeFrom(free, count)
				fit += count
			}
		}
		if fit > most {
			best, most = n, fit
		}
		if most >= min(all, b.company) {
			break
		}
	}
	if most < all {
		b.company = most
	}
	return best
}

type guests struct {
	batch *batch
	count int
}

// companyOf lists the unplaced members that would like to be with this one. Members that spread out share them.
func (a *attempt) companyOf(b *batch, likes taste) (company []guests, all int) {
	hosts := 1
	if likes.spreads {
		hosts = max(1, b.wanted-b.placed)
	}
	awaitsPartners := slices.ContainsFunc(a.batches, func(other *batch) bool {
		return other.placed < other.wanted && slices.Contains(likes.partners, other.Role)
	})
	for _, other := range a.batches {
		count := other.wanted - other.placed
		if other == b {
			count--
		}
		switch {
		case count <= 0:
			continue
		case other.Role == b.Role && !likes.spreads && (likes.gathers || awaitsPartners):
		case slices.Contains(likes.partners, other.Role):
			count = (count + hosts - 1) / hosts
			if a.Topology.apart.holds(other.Role, other.Role) {
				count = 1
			}
		default:
			continue
		}
		company = append(company, guests{other, count})
		all += count
	}
	return company, all
}
