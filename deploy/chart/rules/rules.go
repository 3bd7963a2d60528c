// Package rules holds the chart's RBAC rules, so that the sandbox can grant the very same.
// A file has those of one command: under "cluster" what it may do anywhere, and under "namespace" only in Muster's.
package rules

import (
	"embed"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
)

//go:embed *.yaml
var files embed.FS

// Rules become one ClusterRole and one Role.
type Rules struct {
	Cluster   []rbacv1.PolicyRule `json:"cluster"`
	Namespace []rbacv1.PolicyRule `json:"namespace"`
}

// OfService returns a service's own rules, and those that every service has.
func OfService(command string) (all Rules, err error) {
	for _, name := range []string{"every-service", command} {
		text, err := files.ReadFile(name + ".yaml")
		if err != nil {
			return Rules{}, err
		}
		var rules Rules
		if err := yaml.UnmarshalStrict(text, &rules); err != nil {
			return Rules{}, err
		}
		all.Cluster, all.Namespace = append(all.Cluster, rules.Cluster...), append(all.Namespace, rules.Namespace...)
	}
	return all, nil
}
