package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
)

// DiscoveryKey is the entry of an MPIJob's ConfigMap that elastic jobs run to find their workers.
const DiscoveryKey = "discover_hosts.sh"

// The volumes that an MPIJob's pods are given: the keys to all, and the ConfigMap to the launcher.
const (
	MPIKeysVolume   = "ssh-auth"
	MPIConfigVolume = "mpi-job-config"
)

const (
	hostfileKey     = "hostfile"
	mpiConfigPath   = "/etc/mpi"
	mpiPublicKey    = "ssh-publickey"
	mpiSSHArguments = "-o ConnectionAttempts=10"
	rootSSHPath     = "/root/.ssh"
)

// MPIConfigName names an MPIJob's ConfigMap.
func MPIConfigName(job string) string { return job + "-config" }

type mpiJob struct {
	drawing
	*mpi.MPIJob
}

func drawMPIJob(d drawing, job *mpi.MPIJob) *Blueprint {
	j := mpiJob{d, job}
	policy := ptr.Deref(job.Spec.RunPolicy.SchedulingPolicy, mpi.SchedulingPolicy{})
	priorityClass := policy.PriorityClass
	for _, role := range []mpi.MPIReplicaType{mpi.MPIReplicaTypeLauncher, mpi.MPIReplicaTypeWorker} {
		if spec := job.Spec.MPIReplicaSpecs[role]; spec != nil {
			priorityClass = cmp.Or(priorityClass, spec.Template.Spec.PriorityClassName)
		}
	}
	return &Blueprint{
		Group: d.group(cmp.Or(policy.Queue, job.Annotations[scheduling.QueueNameAnnotationKey]), priorityClass, policy.MinResources),
		Pod:   j.worker, Launcher: j.launcher(), Companions: j.companions,
		AddKeys: func(secret *corev1.Secret) error {
			keys, err := newECDSAKeys()
			secret.Data = map[string][]byte{corev1.SSHAuthPrivateKey: keys.private, mpiPublicKey: keys.public}
			return err
		},
	}
}

func (j mpiJob) ownMeta(name string) metav1.ObjectMeta {
	return j.meta(name, map[string]string{"app": j.Name})
}

func (j mpiJob) selector() map[string]string {
	return map[string]string{mpi.OperatorNameLabel: mpi.OperatorName, mpi.JobNameLabel: j.Name}
}

func (j mpiJob) companions() []metav1.Object {
	workers := make([]string, kube.Workers(j.MPIJob))
	for index := range workers {
		workers[index] = events.Slot{Task: events.WorkerRole, Index: index}.PodName(j.Name)
	}
	line := "%s:%d\n"
	if j.Spec.MPIImplementation == mpi.MPIImplementationOpenMPI {
		line = "%s slots=%d\n"
	}
	var hostfile strings.Builder
	for _, host := range mpiHosts(j.model, workers) {
		fmt.Fprintf(&hostfile, line, host, *j.Spec.SlotsPerWorker)
	}
	return []metav1.Object{
		headlessService(j.ownMeta(j.Name), j.selector(), j.model.LauncherIsWorker),
		&corev1.ConfigMap{ObjectMeta: j.ownMeta(MPIConfigName(j.Name)), Data: map[string]string{hostfileKey: hostfile.String(), DiscoveryKey: DiscoveryScript(j.model, nil)}},
		&corev1.Secret{ObjectMeta: j.ownMeta(j.Name + "-ssh"), Type: corev1.SecretTypeSSHAuth},
	}
}

// DiscoveryScript prints the hosts of the named workers.
func DiscoveryScript(job *events.Job, workers []string) string {
	var script strings.Builder
	script.WriteString("#!/bin/sh\n")
	for _, host := range mpiHosts(job, slices.Sorted(slices.Values(workers))) {
		fmt.Fprintf(&script, "echo %s\n", host)
	}
	return script.String()
}

func mpiHosts(job *events.Job, workers []string) (hosts []string) {
	if job.LauncherIsWorker {
		workers = slices.Concat([]string{job.Name + "-" + events.LauncherRole}, workers)
	}
	for _, pod := range workers {
		hosts = append(hosts, fmt.Sprintf("%s.%s.%s.svc", pod, job.Name, job.Namespace))
	}
	return hosts
}

// member returns what the launcher and the workers have in common, and the one container that is changed.
func (j mpiJob) member(name, role string, spec *mpi.ReplicaSpec) (*corev1.Pod, containers) {
	pod := j.pod(name, &spec.Template, j.selector(), nil)
	pod.Labels[mpi.JobRoleLabel] = role
	pod.Spec.Hostname, pod.Spec.Subdomain = name, j.Name
	pod.Spec.SchedulerName, pod.Spec.RestartPolicy = events.SchedulerName, podRestartPolicy(spec.RestartPolicy)
	if pod.Spec.HostNetwork {
		pod.Spec.DNSPolicy = corev1.DNSClusterFirstWithHostNet
	}
	keys := &corev1.SecretVolumeSource{SecretName: j.Name + "-ssh", Items: []corev1.KeyToPath{
		{Key: corev1.SSHAuthPrivateKey, Path: "id_rsa"}, {Key: mpiPublicKey, Path: "id_rsa.pub"}, {Key: mpiPublicKey, Path: "authorized_keys"},
	}}
	if j.Spec.SSHAuthMountPath == rootSSHPath { // another user could not read them
		keys.DefaultMode = new(int32(0o600))
	}
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: MPIKeysVolume, VolumeSource: corev1.VolumeSource{Secret: keys}})
	main := pointersTo(pod.Spec.Containers[:1])
	main.mount(corev1.VolumeMount{Name: MPIKeysVolume, MountPath: j.Spec.SSHAuthMountPath})
	main.setEnv(text("K_MPI_JOB_ROLE", role))
	return pod, main
}

func (j mpiJob) worker(slot events.Slot) *corev1.Pod {
	pod, main := j.member(slot.PodName(j.Name), events.WorkerRole, j.Spec.MPIReplicaSpecs[mpi.MPIReplicaTypeWorker])
	if j.model.LauncherIsWorker {
		slot.Index++
	}
	pod.Labels[mpi.ReplicaIndexLabel] = strconv.Itoa(slot.Index)
	dns := ptr.Deref(pod.Spec.DNSConfig, corev1.PodDNSConfig{})
	dns.Searches = append(dns.Searches, fmt.Sprintf("%s.%s.svc.cluster.local", j.Name, j.Namespace))
	pod.Spec.DNSConfig = &dns
	if len(main[0].Command)+len(main[0].Args) == 0 {
		main[0].Command = []string{"/usr/sbin/sshd", "-De"}
	}
	return pod
}

func (j mpiJob) launcher() *batchv1.Job {
	pod, main := j.member(j.Name+"-"+events.LauncherRole, events.LauncherRole, j.Spec.MPIReplicaSpecs[mpi.MPIReplicaTypeLauncher])
	main.setEnv(j.mpirunEnv()...)
	if j.model.LauncherIsWorker {
		pod.Labels[mpi.ReplicaIndexLabel] = "0"
	} else {
		main.setEnv(text("NVIDIA_VISIBLE_DEVICES", ""), text("NVIDIA_DRIVER_CAPABILITIES", ""))
	}
	pod.Spec.Volumes = append(pod.Spec.Volumes, configMapVolume(MPIConfigVolume, MPIConfigName(j.Name),
		corev1.KeyToPath{Key: hostfileKey, Path: hostfileKey, Mode: new(int32(0o444))},
		corev1.KeyToPath{Key: DiscoveryKey, Path: DiscoveryKey, Mode: new(int32(0o555))}))
	main.mount(corev1.VolumeMount{Name: MPIConfigVolume, MountPath: mpiConfigPath})
	policy := &j.Spec.RunPolicy
	return &batchv1.Job{ObjectMeta: j.ownMeta(pod.Name), Spec: batchv1.JobSpec{
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec},
		Suspend:  new(kube.IsGated(j.MPIJob)), PodReplacementPolicy: new(batchv1.Failed),
		BackoffLimit: policy.BackoffLimit, ActiveDeadlineSeconds: policy.ActiveDeadlineSeconds, TTLSecondsAfterFinished: policy.TTLSecondsAfterFinished,
	}}
}

func (j mpiJob) mpirunEnv() []corev1.EnvVar {
	hostfile, slots := mpiConfigPath+"/"+hostfileKey, *j.Spec.SlotsPerWorker
	switch j.Spec.MPIImplementation {
	case mpi.MPIImplementationIntel:
		return []corev1.EnvVar{
			text("I_MPI_HYDRA_HOST_FILE", hostfile), text("I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS", mpiSSHArguments), number("I_MPI_PERHOST", slots),
		}
	case mpi.MPIImplementationMPICH:
		return []corev1.EnvVar{text("HYDRA_HOST_FILE", hostfile), text("HYDRA_LAUNCH_EXTRA_ARGS", mpiSSHArguments)}
	default:
		return []corev1.EnvVar{
			text("OMPI_MCA_orte_keep_fqdn_hostnames", "true"), text("OMPI_MCA_orte_default_hostfile", hostfile),
			text("OMPI_MCA_plm_rsh_args", mpiSSHArguments), number("OMPI_MCA_orte_set_default_slots", slots),
		}
	}
}
