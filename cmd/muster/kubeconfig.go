package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/muster-scheduler/muster/shared/kube"
)

// clusterFlags pick a cluster as kubectl does: the flags, KUBECONFIG, ~/.kube/config, and then the pod's service account.
type clusterFlags struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func newClusterFlags(command *cobra.Command) *clusterFlags {
	f := &clusterFlags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	command.Flags().StringVar(&f.rules.ExplicitPath, "kubeconfig", "", "`path` of the kubeconfig")
	command.Flags().StringVar(&f.overrides.CurrentContext, "context", "", "`name` of the kubeconfig's context to use")
	complete(command, "context", f.completeContexts)
	return f
}

func (f *clusterFlags) kubeconfig() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.rules, &f.overrides)
}

// loadKubeconfig is for a command that has no such flags.
func loadKubeconfig() (*rest.Config, error) {
	return (&clusterFlags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}).load()
}

func (f *clusterFlags) load() (*rest.Config, error) {
	config, err := f.kubeconfig().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("no cluster is configured: KUBECONFIG is %q", os.Getenv("KUBECONFIG"))
	}
	return config, err
}

func connectKubernetes() (*kube.Clients, error) {
	config, err := loadKubeconfig()
	if err != nil {
		return nil, err
	}
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	return clients, clients.CheckCRDs()
}

// dataDirOrDefault gives each cluster a log of its own.
func dataDirOrDefault(dir string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	config, err := loadKubeconfig()
	if err != nil {
		return "", err
	}
	return defaultDataDir(config)
}

func defaultDataDir(config *rest.Config) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("--data-dir is needed: %w", err)
	}
	return filepath.Join(cache, "muster", url.QueryEscape(config.Host)), nil
}
