// Package placement finds nodes for the members of one gang. It does the work of kube-scheduler's
// Filter and Score phases, but for a whole gang at once. Interchangeable pods are handled together as
// a batch, and nodes are kept sorted for bin packing, so the usual cost depends on the size of the
// gang and not on that of the cluster.
//
// The [Fleet] holds the free resources of every node, and its [Census] indexes the pods on them. The
// caller describes a gang as a [Problem]. An attempt (attempt.go) is the working state for one problem:
// it assumes members onto nodes, and can undo that. solve.go runs these steps until one settles the matter:
//
//  1. Greedy passes, which place nearly every gang (greedy.go).
//  2. Counting arguments, which prove cheaply that no placement exists (bounds.go).
//  3. A backtracking search with a budget of steps (search.go, classes.go).
//
// If the gang is unschedulable, diagnose.go counts the nodes that each constraint ruled out.
// minimum.go says whether the members placed so far make the gang's minimum.
//
// # Constraints
//
//   - A filter depends only on the node: selectors, node affinity, taints and node groups. Its verdict
//     on each node is cached (filter.go).
//   - A check depends on where other pods are: pod affinity and anti-affinity, topology spread, host
//     ports and network topology (rules.go, peers.go, antiaffinity.go, domains.go). A partition divides
//     the nodes into topology domains, such as zones, and a tally counts pods in each (partition.go).
//     A check is monotonic if placing more members can never make it pass, as with anti-affinity. It is
//     order-dependent if that can, as with topology spread or affinity to another role.
//   - A cap limits what the gang takes of some nodes, such as a node group. It is monotonic (caps.go).
//   - [Claims] are volumes and devices, which other packages allocate.
//   - Preferences and Volcano's task topology only choose among feasible nodes in a greedy pass
//     (preferences.go, rolepreference.go). They never make a gang unschedulable. Nor does a node's
//     recent fault, which puts it last in every order (suspects.go).
//
// # How many members fit on a node
//
// Three methods of an attempt answer that for a batch, each stricter than the one before:
//
//	maxFitWithoutClaims  free resources, the filter, the caps and the monotonic checks
//	maxFit               also the claims; the search uses it as an upper bound
//	fitNow               also the order-dependent checks
package placement
