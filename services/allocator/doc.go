// Package allocator decides where whole gangs go, what room is held and who is
// evicted. It binds and evicts pods, and tells the pods that wait why they do.
//
// # The core
//
// Each Decide is a round (core.go). A round gives some gangs a turn (turn.go), which places
// their members in the world, a working copy of what is free (world.go, place.go). Package
// placement finds the nodes.
//
// A gang that is not placed keeps a place in the line, and sleeps in the waiting room
// (waitingroom.go). It waits for pools: room for one shape, or quota of one resource (pools.go).
// A pool that has grown is stirred. The agenda picks the gangs that are awake or that
// a stirred pool could help, and each queue has a desk that serves its own (agenda.go, desk.go).
//
// There are three ways to have room without a bound pod:
//
//   - An assignment takes it for a pod whose bind is under way, or whose claims
//     are being prepared (preparations.go). A refused bind is trouble (trouble.go).
//   - A hold takes free room for a member that has no pod yet (holds.go).
//   - A reservation names seats that may still be in use, and binds only the gangs that come
//     later (reservations.go, precedence.go). A gang that starves makes one (starving.go).
//
// A gang that has grounds may displace others (grounds.go, displace.go). A clearing plans
// that, with package victims: it buys room on a market of nodes, and then spares the victims
// that were not needed (clearing.go, market.go, sparing.go). evictions.go follows them out.
//
// # The shell
//
// Package shell carries the decisions out.
package allocator
