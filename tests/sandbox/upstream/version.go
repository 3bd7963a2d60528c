package upstream

import (
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	basecompatibility "k8s.io/component-base/compatibility"
	"k8s.io/kubernetes/pkg/features"
)

// nativeGangs is the feature that kube-scheduler needs to schedule gangs.
const nativeGangs = string(features.GenericWorkload)

var oldestEmulated = version.MajorMinor(1, 30)

// Emulated is an older release of Kubernetes, such as "1.34", for its parts to behave as. If it is empty,
// they are themselves, and have native PodGroups too.
type Emulated string

// Flag is that of kube-apiserver and of kube-scheduler.
func (e Emulated) Flag() string {
	if e == "" {
		return "--feature-gates=" + nativeGangs + "=true"
	}
	return "--emulated-version=" + string(e)
}

// SetFeatureGates is for a process of controllers, which have no flags of their own.
func (e Emulated) SetFeatureGates() error {
	if e == "" {
		return feature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{nativeGangs: true})
	}
	release, err := version.Parse(string(e))
	if err != nil {
		return err
	}
	return feature.DefaultMutableFeatureGate.SetEmulationVersion(release)
}

// allowOlderReleases lifts the rule that a release emulates only the three before it, as Kubernetes' own tests do.
func allowOlderReleases() error {
	versions := compatibility.DefaultComponentGlobalsRegistry
	versions.Reset()
	own := basecompatibility.NewEffectiveVersion(compatibility.DefaultBuildEffectiveVersion().BinaryVersion(), true, oldestEmulated, oldestEmulated)
	return versions.Register(basecompatibility.DefaultKubeComponent, own, feature.DefaultMutableFeatureGate)
}
