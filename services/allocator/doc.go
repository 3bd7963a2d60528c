// Package allocator decides where whole gangs go, what room is held and who is evicted.
//
// This package is the scheduling cycle. It keeps no room of its own, and calls the parts below it,
// which docs/architecture.md lists with the words that they use.
//
//	core.go      Observe passes news to the parts, and Decide is one cycle
//	cycle.go     which gangs get a turn, and in what order
//	turn.go      one gang's turn: its minimum, then preemption, then its spare members
//	place.go     one attempt to assume room for some members
//	requeue.go   what an unschedulable gang waits for, and who is woken
//	reserve.go   when a gang asks for a reservation
//	reasons.go   when its reason for waiting is worth a write; warnings.go has what does not stop it
package allocator
