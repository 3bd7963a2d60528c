package doctor

import (
	"context"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

// The releases of Kubernetes that Muster runs on.
var oldestKubernetes, newestKubernetes = version.MajorMinor(1, 30), version.MajorMinor(1, 37)

func (e *exam) checkKubernetes(context.Context) error {
	info, err := e.kube.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	stated := info.GitVersion
	if info.EmulationMinor != "" {
		stated = info.EmulationMajor + "." + info.EmulationMinor
	}
	release, err := version.ParseMajorMinor(stated)
	switch {
	case err != nil:
		return err
	case release.LessThan(oldestKubernetes):
		e.add(Problem, "version", "It is %s, and Muster needs %s or later.", release, oldestKubernetes)
	case release.GreaterThan(newestKubernetes):
		e.add(Note, "version", "It is %s. Muster places pods by the rules of %s.", release, newestKubernetes)
	default:
		e.add(OK, "version", "It is %s.", release)
	}
	for _, api := range []struct{ resource, lost string }{
		{"resourceclaims", "A pod with a ResourceClaim waits."},
		{"devicetaintrules", "It may allocate a device that such a rule taints."},
	} {
		d := definition{name: api.resource + "." + resourceapi.GroupName, version: resourceapi.SchemeGroupVersion.Version}
		if served, is := e.served[d.name]; is && !e.serves(d) {
			e.add(Warning, d.name, "It is served as %s, and Muster reads only %s. %s", served.Version, d.version, api.lost)
		}
	}
	return nil
}
