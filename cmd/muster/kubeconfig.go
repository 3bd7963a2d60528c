package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/muster-scheduler/muster/shared/kube"
)

// loadKubeconfig follows kubectl: KUBECONFIG, then ~/.kube/config, then the pod's service account.
func loadKubeconfig() (*rest.Config, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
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
