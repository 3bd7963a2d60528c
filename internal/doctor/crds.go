package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/internal/screen"
)

// definition is a CRD that Muster uses.
type definition struct {
	name, version string
	// without is the level of its absence, and lost what is then lost.
	without Level
	lost    string
}

const (
	podGroups   = "podgroups.scheduling.volcano.sh"
	crdResource = "customresourcedefinitions.apiextensions.k8s.io"
)

var definitions = []definition{
	{podGroups, "v1beta1", Problem, "Muster does not start"},
	{"queues.scheduling.volcano.sh", "v1beta1", Problem, "Muster does not start"},
	{"jobs.batch.volcano.sh", "v1alpha1", Note, "there are no Volcano Jobs"},
	{"commands.bus.volcano.sh", "v1alpha1", Note, "vcctl cannot suspend jobs or close queues"},
	{"hypernodes.topology.volcano.sh", "v1alpha1", Note, "the network can only be described by topologyLabels"},
	{"mpijobs.kubeflow.org", "v2beta1", Note, "there are no MPIJobs"},
	{"pytorchjobs.kubeflow.org", "v1", Note, "there are no PyTorchJobs"},
	{"tfjobs.kubeflow.org", "v1", Note, "there are no TFJobs"},
	{"paddlejobs.kubeflow.org", "v1", Note, "there are no PaddleJobs"},
}

func (e *exam) checkCRDs(ctx context.Context) error {
	var fine []string
	for _, d := range definitions {
		served, installed := e.served[d.name]
		switch {
		case !installed:
			e.add(d.without, d.name, "Not installed. Without it %s. The chart installs it; so does kubectl apply --server-side -f deploy/crds.", d.lost)
		case served.Version != d.version && !e.serves(d):
			e.add(max(d.without, Warning), d.name, "It is served as %s, and Muster reads only %s.", served.Version, d.version)
		default:
			fine = append(fine, d.name)
			if err := e.checkSchema(ctx, d); err != nil {
				return err
			}
		}
	}
	if len(fine) > 0 {
		e.add(OK, "served", "%s.", strings.Join(fine, ", "))
	}
	e.checkHelmOwners()
	return e.checkOtherPodGroups(ctx)
}

func (e *exam) serves(d definition) bool {
	resource, group, _ := strings.Cut(d.name, ".")
	list, err := e.kube.Discovery().ServerResourcesForGroupVersion(group + "/" + d.version)
	return err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource })
}

// checkHelmOwners takes no comfort from helm.sh/resource-policy on the live CRD: Helm uninstalls by the manifest that it stored.
func (e *exam) checkHelmOwners() {
	owned := map[string][]string{}
	for _, d := range definitions {
		if crd := e.crds[d.name]; crd != nil && crd.Annotations["meta.helm.sh/release-name"] != "" {
			release := crd.Annotations["meta.helm.sh/release-namespace"] + "/" + crd.Annotations["meta.helm.sh/release-name"]
			owned[release] = append(owned[release], d.name)
		}
	}
	for _, release := range slices.Sorted(maps.Keys(owned)) {
		e.add(Warning, "Helm release "+release, "It owns %s. Keep the release: helm uninstall would delete these, and every job with them.", screen.Some(owned[release]))
	}
}

func (e *exam) checkOtherPodGroups(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(e.crds)) {
		if !strings.HasPrefix(name, "podgroups.") || name == podGroups {
			continue
		}
		groups, err := e.namesOf(ctx, name)
		if err != nil {
			return err
		}
		if len(groups) == 0 {
			e.add(Note, name, "Muster does not read PodGroups of this API group. There are none.")
		} else {
			e.add(Warning, name, "Muster does not read PodGroups of this API group, such as %s. Whatever makes them must write %s, or use another scheduler.", screen.Some(groups), podGroups)
		}
	}
	return nil
}
