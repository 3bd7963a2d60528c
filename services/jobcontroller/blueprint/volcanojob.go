package blueprint

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobspec"
)

// Pods inherit these from their job.
var (
	inheritedLabels      = []string{scheduling.PodPreemptable, scheduling.CooldownTime}
	inheritedAnnotations = []string{
		scheduling.PodPreemptable, scheduling.CooldownTime, scheduling.RevocableZone, scheduling.JDBMinAvailable, scheduling.JDBMaxUnavailable,
	}
)

type volcanoJob struct {
	drawing
	*batch.Job
	plugins jobspec.Plugins
}

func drawVolcanoJob(d drawing, job *batch.Job) *Blueprint {
	d.Group = cmp.Or(d.Group, job.Name+"-"+string(job.UID))
	j := volcanoJob{drawing: d, Job: job}
	j.plugins, _ = jobspec.ParsePlugins(job.Spec.Plugins) // the webhook has given the warnings
	b := &Blueprint{Group: j.podGroup(), Pod: j.member, Companions: j.companions, AddKeys: j.addKeys, Claims: map[int]*corev1.PersistentVolumeClaim{}}
	for i, volume := range job.Spec.Volumes {
		if volume.VolumeClaimName == "" {
			b.Claims[i] = &corev1.PersistentVolumeClaim{ObjectMeta: d.meta(j.claimName(volume), nil), Spec: *volume.VolumeClaim}
		}
	}
	return b
}

// task returns nil if the job has none of that name.
func (j volcanoJob) task(name string) *batch.TaskSpec {
	if at := slices.IndexFunc(j.Spec.Tasks, func(task batch.TaskSpec) bool { return task.Name == name }); at >= 0 {
		return &j.Spec.Tasks[at]
	}
	return nil
}

// claimName makes up the same name each time, so that a volume never gets two claims.
func (j volcanoJob) claimName(volume batch.VolumeSpec) string {
	return cmp.Or(volume.VolumeClaimName, j.Name+"-pvc-"+events.Digest(string(j.UID), volume.MountPath))
}

func (j volcanoJob) podGroup() *scheduling.PodGroup {
	// Volcano's controllers also give each amount under the key that a ResourceQuota has for it.
	least := corev1.ResourceList{}
	for _, amount := range cheapestMinimum(j.model) {
		prefix := corev1.ResourceName(corev1.DefaultResourceRequestsPrefix)
		if amount.Name == corev1.ResourcePods {
			prefix = "count/"
		}
		least[amount.Name], least[prefix+amount.Name] = *amount.Quantity(), *amount.Quantity()
	}
	group := j.group(j.Spec.Queue, j.Spec.PriorityClassName, &least)
	group.Labels, group.Annotations = j.Labels, j.Annotations
	group.Spec.NetworkTopology, group.Spec.MinTaskMember = networkOf(j.Spec.NetworkTopology), map[string]int32{}
	for i := range j.Spec.Tasks {
		task := &j.Spec.Tasks[i]
		group.Spec.MinTaskMember[task.Name] = *task.MinAvailable
		if partitions := task.PartitionPolicy; partitions != nil {
			policy := scheduling.SubGroupPolicySpec{
				Name: task.Name, SubGroupSize: &partitions.PartitionSize, MinSubGroups: &partitions.MinPartitions,
				LabelSelector:  &metav1.LabelSelector{MatchLabels: map[string]string{batch.TaskSpecKey: task.Name}},
				MatchLabelKeys: []string{batch.TaskPartitionID}, NetworkTopology: networkOf(partitions.NetworkTopology),
			}
			if j.model.Tasks[i].DependsOn != nil { // a subgroup needs pods, and these come only once the gang runs
				policy.MinSubGroups = new(int32(0))
			}
			group.Spec.SubGroupPolicy = append(group.Spec.SubGroupPolicy, policy)
		}
	}
	return group
}

func networkOf(network *batch.NetworkTopologySpec) *scheduling.NetworkTopologySpec {
	if network == nil {
		return nil
	}
	return &scheduling.NetworkTopologySpec{
		Mode: scheduling.NetworkTopologyMode(network.Mode), HighestTierAllowed: network.HighestTierAllowed, HighestTierName: network.HighestTierName,
	}
}

func (j volcanoJob) member(slot events.Slot) *corev1.Pod {
	task := j.task(slot.Task)
	identity := map[string]string{
		batch.JobNameKey: j.Name, batch.QueueNameKey: j.Spec.Queue, batch.TaskSpecKey: slot.Task, batch.TaskIndex: strconv.Itoa(slot.Index),
	}
	pod := j.pod(slot.PodName(j.Name), &task.Template, identity, identity)
	pod.Labels[batch.JobNamespaceKey] = j.Namespace
	if partitions := task.PartitionPolicy; partitions != nil {
		pod.Labels[batch.TaskPartitionID] = strconv.Itoa(slot.Index / int(partitions.PartitionSize))
	}
	pod.Annotations[batch.JobVersion], pod.Annotations[batch.JobRetryCountKey] = strconv.Itoa(j.Version), strconv.Itoa(j.Retries)
	pod.Annotations[batch.PodTemplateKey] = j.Name + "-" + slot.Task
	if task.TopologyPolicy != "" {
		pod.Annotations[scheduling.NumaPolicyKey] = string(task.TopologyPolicy)
	}
	inherit(pod.Labels, j.Labels, inheritedLabels)
	inherit(pod.Annotations, j.Annotations, inheritedAnnotations)
	pod.Spec.SchedulerName = cmp.Or(pod.Spec.SchedulerName, j.Spec.SchedulerName)
	pod.Spec.PriorityClassName = cmp.Or(pod.Spec.PriorityClassName, j.Spec.PriorityClassName)
	j.mountVolumes(pod)
	j.applyPlugins(pod, slot)
	return pod
}

func inherit(to, from map[string]string, keys []string) {
	for _, key := range keys {
		if value, has := from[key]; has {
			to[key] = value
		}
	}
}

func (j volcanoJob) mountVolumes(pod *corev1.Pod) {
	for _, volume := range j.Spec.Volumes {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: j.claimName(volume)}
		name := "job-volume-" + events.Digest(claim.ClaimName)
		if !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}})
		}
		pointersTo(pod.Spec.Containers).mount(corev1.VolumeMount{Name: name, MountPath: volume.MountPath})
	}
}
