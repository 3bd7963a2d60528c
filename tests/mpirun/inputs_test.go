package mpirun_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const namespaceDomain = "default.svc.cluster.local"

func (n *node) hostsFile(pod *corev1.Pod) string { return filepath.Join(n.dir, pod.Name+".hosts") }

// writeHosts stands in for the cluster's DNS. A peer has a name only if a headless Service of its subdomain selects it,
// and goes by each shorter name that the pod's search path would complete.
func (n *node) writeHosts(pod *corev1.Pod, peers []corev1.Pod) {
	var services corev1.ServiceList
	must(n.t, n.kube.List(n.t.Context(), &services))
	searches := append([]string{namespaceDomain, "svc.cluster.local", "cluster.local"}, ptr.Deref(pod.Spec.DNSConfig, corev1.PodDNSConfig{}).Searches...)
	hosts := fmt.Sprintln("127.0.0.1 localhost") + fmt.Sprintln(n.containers[pod.Name].address, pod.Spec.Hostname)
	for _, peer := range peers {
		if !slices.ContainsFunc(services.Items, func(s corev1.Service) bool {
			return s.Name == peer.Spec.Subdomain && s.Spec.ClusterIP == corev1.ClusterIPNone && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(peer.Labels))
		}) {
			continue
		}
		name := peer.Spec.Hostname + "." + peer.Spec.Subdomain + "." + namespaceDomain
		for _, search := range searches {
			hosts += fmt.Sprintln(n.containers[peer.Name].address, name, strings.TrimSuffix(name, "."+search))
		}
	}
	// The file is mounted and in use, so it is neither replaced nor emptied. It only gains lines.
	known, _ := os.ReadFile(n.hostsFile(pod))
	file, err := os.OpenFile(n.hostsFile(pod), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	must(n.t, err)
	defer file.Close()
	for line := range strings.Lines(hosts) {
		if !strings.Contains(string(known), line) {
			_, err := file.WriteString(line)
			must(n.t, err)
		}
	}
}

func (n *node) variables(spec corev1.Container) (assignments []string) {
	for _, variable := range spec.Env {
		if from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{}).ConfigMapKeyRef; from != nil {
			variable.Value = n.configMap(from.Name)[from.Key]
		}
		assignments = append(assignments, variable.Name+"="+variable.Value)
	}
	return assignments
}

// writeVolumes puts the files of Secrets and ConfigMaps under root, with the paths and modes that the pod asks for.
func (n *node) writeVolumes(pod *corev1.Pod, root string) {
	must(n.t, os.MkdirAll(root, 0o755))
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		var data map[string]string
		var items []corev1.KeyToPath
		var mode *int32
		if source := volume.Secret; source != nil {
			data, items, mode = n.secret(source.SecretName), source.Items, source.DefaultMode
		} else if source := volume.ConfigMap; source != nil {
			data, items, mode = n.configMap(source.Name), source.Items, source.DefaultMode
		}
		if items == nil {
			for key := range data {
				items = append(items, corev1.KeyToPath{Key: key, Path: key})
			}
		}
		for _, item := range items {
			if below, mounted := strings.CutPrefix(item.Path, mount.SubPath); mounted {
				path := filepath.Join(root, mount.MountPath, below)
				must(n.t, os.MkdirAll(filepath.Dir(path), 0o755))
				must(n.t, os.WriteFile(path, []byte(data[item.Key]), os.FileMode(*cmp.Or(item.Mode, mode))))
			}
		}
	}
}

func (n *node) configMap(name string) map[string]string {
	var configMap corev1.ConfigMap
	must(n.t, n.kube.Get(n.t.Context(), client.ObjectKey{Name: name}, &configMap))
	return configMap.Data
}

func (n *node) secret(name string) map[string]string {
	var secret corev1.Secret
	must(n.t, n.kube.Get(n.t.Context(), client.ObjectKey{Name: name}, &secret))
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}
