// Package crds holds the custom resource definitions that Muster works with.
// `make crds` generates them from the API types that tests/go.mod pins.
package crds

import "embed"

// Files has one definition a file, named GROUP_PLURAL.yaml.
//
//go:embed *.yaml
var Files embed.FS
