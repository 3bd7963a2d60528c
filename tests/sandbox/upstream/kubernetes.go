package upstream

import (
	"slices"

	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
	scheduler "k8s.io/kubernetes/cmd/kube-scheduler/app"
)

// RunAPIServer runs kube-apiserver with the given flags until SIGTERM.
func RunAPIServer(flags []string) error {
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
