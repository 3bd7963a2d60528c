package upstream

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	basecompatibility "k8s.io/component-base/compatibility"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
	scheduler "k8s.io/kubernetes/cmd/kube-scheduler/app"
)

var oldestEmulated = version.MajorMinor(1, 30)

// APIServerVersionFlags make kube-apiserver emulate an older Kubernetes or, with no version, serve native
// PodGroups, which kube-scheduler needs to schedule gangs. No older one has those.
func APIServerVersionFlags(emulated string) []string {
	if emulated != "" {
		return []string{"--emulated-version=" + emulated}
	}
	return []string{"--feature-gates=GenericWorkload=true", "--runtime-config=scheduling.k8s.io/v1beta1=true"}
}

// RunAPIServer runs kube-apiserver with the given flags until SIGTERM.
func RunAPIServer(flags []string) error {
	// A release emulates only the three before it. Kubernetes' own tests lift that limit in this way.
	versions := compatibility.DefaultComponentGlobalsRegistry
	versions.Reset()
	unlimited := basecompatibility.NewEffectiveVersion(compatibility.DefaultBuildEffectiveVersion().BinaryVersion(), true, oldestEmulated, oldestEmulated)
	if err := versions.Register(basecompatibility.DefaultKubeComponent, unlimited, feature.DefaultMutableFeatureGate); err != nil {
		return err
	}
	command := apiserver.NewAPIServerCommand()
	command.SetArgs(flags)
	command.SilenceErrors = true
	return command.Execute()
}

// RunScheduler runs kube-scheduler until SIGTERM, set up as the peer that Muster is measured against:
// native gangs on, and the client limit as high as Volcano's. The given flags come last, and so win.
func RunScheduler(kubeconfig string, flags []string) error {
	command := scheduler.NewSchedulerCommand()
	command.SetArgs(slices.Concat([]string{
		"--kubeconfig=" + kubeconfig,
		"--feature-gates=GenericWorkload=true",
		"--kube-api-qps=2000",
		"--kube-api-burst=2000",
		"--leader-elect=false",
		"--secure-port=0",
	}, flags))
	command.SilenceErrors = true
	return command.Execute()
}
