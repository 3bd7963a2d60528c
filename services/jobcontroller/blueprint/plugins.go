package blueprint

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
)

// The entries of the ssh plugin's Secret.
const (
	privateKeyFile     = "id_rsa"
	publicKeyFile      = "id_rsa.pub"
	authorizedKeysFile = "authorized_keys"
	sshConfigFile      = "config"
)

func (j volcanoJob) applyPlugins(pod *corev1.Pod, slot events.Slot) {
	if j.plugins.Env {
		pointersTo(pod.Spec.Containers, pod.Spec.InitContainers).setEnv(number("VK_TASK_INDEX", slot.Index), number("VC_TASK_INDEX", slot.Index))
	}
	if j.plugins.SVC != nil {
		j.applySVC(pod)
	}
	if j.plugins.SSH != nil {
		j.applySSH(pod)
	}
	j.applyFrameworks(pod, slot)
}

func (j volcanoJob) companions() (objects []metav1.Object) {
	if svc := j.plugins.SVC; svc != nil {
		objects = append(objects, headlessService(j.meta(j.Name, nil), j.selector(), svc.PublishNotReadyAddresses), j.hostLists())
		if !svc.DisableNetworkPolicy {
			objects = append(objects, j.networkPolicy())
		}
	}
	if j.plugins.SSH != nil {
		objects = append(objects, j.sshSecret())
	}
	if j.plugins.Ray != nil {
		objects = append(objects, j.rayService())
	}
	return objects
}

func (j volcanoJob) selector() map[string]string {
	return map[string]string{batch.JobNameKey: j.Name, batch.JobNamespaceKey: j.Namespace}
}

// hosts names a task's pods as the svc plugin does. A template that names its own host stands for them all.
func (j volcanoJob) hosts(name string) (hosts []string) {
	task := j.task(name)
	if task == nil {
		return nil
	}
	count := int(task.Replicas)
	if task.Template.Spec.Hostname != "" {
		count = min(count, 1)
	}
	for index := range count {
		hosts = append(hosts, j.host(task, index))
	}
	return hosts
}

func (j volcanoJob) host(task *batch.TaskSpec, index int) string {
	spec := &task.Template.Spec
	return cmp.Or(spec.Hostname, events.Slot{Task: task.Name, Index: index}.PodName(j.Name)) + "." + cmp.Or(spec.Subdomain, j.Name)
}

// hostKeys returns a task's entries in the svc plugin's ConfigMap: a file, and two variables.
func hostKeys(task string) (file, list, count string) {
	task = strings.ReplaceAll(task, "-", "_")
	return task + ".host", "VC_" + strings.ToUpper(task) + "_HOSTS", "VC_" + strings.ToUpper(task) + "_NUM"
}

func (j volcanoJob) hostLists() *corev1.ConfigMap {
	data := map[string]string{}
	for _, task := range j.model.Tasks {
		hosts := j.hosts(task.Name)
		file, list, count := hostKeys(task.Name)
		data[file], data[list], data[count] = strings.Join(hosts, "\n"), strings.Join(hosts, ","), strconv.Itoa(len(hosts))
	}
	return &corev1.ConfigMap{ObjectMeta: j.meta(j.Name+"-svc", nil), Data: data}
}

func (j volcanoJob) networkPolicy() *networkingv1.NetworkPolicy {
	own := metav1.LabelSelector{MatchLabels: j.selector()}
	return &networkingv1.NetworkPolicy{ObjectMeta: j.meta(j.Name, nil), Spec: networkingv1.NetworkPolicySpec{
		PodSelector: own, PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
		Ingress: []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{{PodSelector: &own}}}},
	}}
}

func (j volcanoJob) applySVC(pod *corev1.Pod) {
	pod.Spec.Hostname, pod.Spec.Subdomain = cmp.Or(pod.Spec.Hostname, pod.Name), cmp.Or(pod.Spec.Subdomain, j.Name)
	name, all := j.Name+"-svc", pointersTo(pod.Spec.Containers, pod.Spec.InitContainers)
	pod.Spec.Volumes = append(pod.Spec.Volumes, configMapVolume(name, name))
	all.mount(corev1.VolumeMount{Name: name, MountPath: "/etc/volcano"})
	if !j.plugins.SVC.InjectHostsEnv {
		return
	}
	for _, task := range j.model.Tasks {
		_, list, count := hostKeys(task.Name)
		for _, key := range []string{list, count} {
			entry := &corev1.ConfigMapKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: key}
			all.setEnv(corev1.EnvVar{Name: key, ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: entry}})
		}
	}
}

func (j volcanoJob) applySSH(pod *corev1.Pod) {
	const directory = ".ssh"
	keys := &corev1.SecretVolumeSource{SecretName: j.Name + "-ssh", DefaultMode: new(int32(0o600))}
	if j.plugins.SSH.KeyFilePath != rootSSHPath { // the files are root's, and another user must read them
		keys.DefaultMode = new(int32(0o644))
	}
	for _, file := range []string{privateKeyFile, publicKeyFile, authorizedKeysFile, sshConfigFile} {
		keys.Items = append(keys.Items, corev1.KeyToPath{Key: file, Path: directory + "/" + file})
	}
	volume := strings.ReplaceAll(keys.SecretName, ".", "-")
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{Secret: keys}})
	pointersTo(pod.Spec.Containers, pod.Spec.InitContainers).mount(corev1.VolumeMount{Name: volume, MountPath: j.plugins.SSH.KeyFilePath, SubPath: directory})
}

func (j volcanoJob) sshSecret() *corev1.Secret {
	port := j.plugins.SSH.Port
	if validation.IsValidPortNum(port) != nil {
		port = 22
	}
	config := []byte("StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n")
	for _, task := range j.model.Tasks {
		for _, host := range j.hosts(task.Name) {
			alias, _, _ := strings.Cut(host, ".")
			config = fmt.Appendf(config, "Host %s\n  HostName %s\n  Port %d\n", alias, host, port)
		}
	}
	return &corev1.Secret{ObjectMeta: j.meta(j.Name+"-ssh", nil), Data: map[string][]byte{sshConfigFile: config}}
}

func (j volcanoJob) addKeys(secret *corev1.Secret) (err error) {
	keys := keyPair{[]byte(j.plugins.SSH.PrivateKey), []byte(j.plugins.SSH.PublicKey)}
	if len(keys.private) == 0 {
		keys, err = newRSAKeys()
	}
	secret.Data[privateKeyFile], secret.Data[publicKeyFile], secret.Data[authorizedKeysFile] = keys.private, keys.public, keys.public
	return err
}
