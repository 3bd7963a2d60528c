package upstream

import (
	"slices"

	"github.com/spf13/cobra"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
	scheduler "k8s.io/kubernetes/cmd/kube-scheduler/app"
)

// RunAPIServer runs kube-apiserver with the given flags until SIGTERM.
func RunAPIServer(flags []string) error {
	return execute(apiserver.NewAPIServerCommand, flags)
}

// RunScheduler runs kube-scheduler until SIGTERM, set up as the peer that Muster is measured against:
// native gangs on, and the client limit as high as Volcano's. The given flags come last, and so win.
func RunScheduler(kubeconfig string, emulated Emulated, flags []string) error {
	return execute(func() *cobra.Command { return scheduler.NewSchedulerCommand() }, slices.Concat([]string{
		"--kubeconfig=" + kubeconfig,
		emulated.Flag(),
		"--kube-api-qps=2000",
		"--kube-api-burst=2000",
		"--leader-elect=false",
		"--secure-port=0",
	}, flags))
}

func execute(newCommand func() *cobra.Command, flags []string) error {
	if err := allowOlderReleases(); err != nil {
		return err
	}
	command := newCommand()
	command.SetArgs(flags)
	command.SilenceErrors = true
	return command.Execute()
}
