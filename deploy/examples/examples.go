// Package examples holds the example jobs, for the demo and the tests.
package examples

import "embed"

// Files has one manifest for each job.
//
//go:embed *.yaml
var Files embed.FS

// Workloads has, in the folder "workloads", the kinds that never end or that need a controller of their own.
// They are kept apart so that this folder can be applied whole to any cluster that has Muster.
//
//go:embed workloads/*.yaml
var Workloads embed.FS

// Tenants has, in the folder "tenants", the policies and quotas that limit who may use a queue or a class.
//
//go:embed tenants/*.yaml
var Tenants embed.FS
