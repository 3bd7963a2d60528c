package kube

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Fresh makes a reflector's first list one of the present. As it stands it takes any version,
// and an API server whose cache lags would answer with what was so minutes ago.
func Fresh(options metav1.ListOptions) metav1.ListOptions {
	if options.ResourceVersion == "0" {
		options.ResourceVersion = ""
	}
	return options
}
