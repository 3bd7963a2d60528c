// Package examples holds the example jobs, for the demo and the tests.
package examples

import "embed"

// Files has one manifest for each job.
//
//go:embed *.yaml
var Files embed.FS
