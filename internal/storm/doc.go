// Package storm tests all the cores together under a seeded scheduler of events. Kinds of fact
// overtake each other and repeat, replies are lost, and services crash and restart from checkpoints.
// What pods may be bound, deleted and released is checked against the pretend API server, and reasons against the log.
package storm
