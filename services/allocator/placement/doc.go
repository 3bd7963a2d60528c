// Package placement finds nodes for the members of a gang. It works on batches
// of like pods and on an ordered index of nodes, so its cost follows the gang
// and not the cluster.
//
// The [Fleet] has each node's free room, and its [Census] the pods that are there. A [Problem]
// becomes an attempt (attempt.go), which solve.go takes through greedy passes (greedy.go),
// counting bounds (bounds.go) and a search (search.go). diagnose.go says why all have failed.
//
// Rules come in three kinds:
//
//   - A filter depends on the node alone, and is cached as a verdict on each (filter.go).
//   - A check depends on other pods, which a tally counts by the domains of a partition, such
//     as zones (rules.go, peers.go, domains.go). A firm one only gets stricter as the gang is
//     placed; other members can satisfy a loose one. A ward is the anti-affinity of a pod that is there.
//   - Preferences and the task topology only steer a greedy pass (preferences.go, neighbours.go).
//
// Three words say how many members of a batch a node takes. Its space goes by resources, the
// filter and the firm checks. Its hope goes by claims too, and is an upper bound for the search.
// Its room goes by everything, as the attempt stands.
package placement
