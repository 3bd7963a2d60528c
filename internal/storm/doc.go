// Package storm tests all the cores together under a seeded scheduler of events. Kinds of fact
// overtake each other and repeat, replies are lost, and services crash and restart from checkpoints.
// The promises are checked against the pretend API server, never against what Muster believes.
package storm
