package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/deploy/crds"
)

// checkSchema names the fields that a CRD of an older Volcano drops before Muster can see them.
func (e *exam) checkSchema(ctx context.Context, d definition) error {
	resource, group, _ := strings.Cut(d.name, ".")
	if !strings.HasSuffix(group, "volcano.sh") {
		return nil
	}
	live, err := e.kube.Dynamic.Resource(e.served[crdResource]).Get(ctx, d.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	file := group + "_" + resource + ".yaml"
	text, err := crds.Files.ReadFile(file)
	if err != nil {
		return err
	}
	var ours unstructured.Unstructured
	if err := yaml.Unmarshal(text, &ours); err != nil {
		return err
	}
	had := specFields(live, d.version)
	if lacking := slices.DeleteFunc(specFields(&ours, d.version), func(field string) bool { return slices.Contains(had, field) }); len(lacking) > 0 {
		e.add(Note, d.name, "Its spec lacks %s. Muster runs without. To use them: kubectl apply --server-side --force-conflicts -f deploy/crds/%s.", strings.Join(lacking, ", "), file)
	}
	return nil
}

func specFields(crd *unstructured.Unstructured, version string) []string {
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	for _, item := range versions {
		if served, _ := item.(map[string]any); served["name"] == version {
			fields, _, _ := unstructured.NestedMap(served, "schema", "openAPIV3Schema", "properties", "spec", "properties")
			return slices.Sorted(maps.Keys(fields))
		}
	}
	return nil
}
