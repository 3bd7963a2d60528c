package jobspec

import (
	"cmp"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

const defaultMaxRetry = 3

// impliedPlugins are those that a plugin cannot work without.
var impliedPlugins = map[string][]string{"mpi": {"svc", "ssh"}, "pytorch": {"svc"}, "tensorflow": {"svc"}, "ray": {"svc"}}

// DefaultVolcanoJob fills in what Volcano's webhook would. A second call changes nothing.
func DefaultVolcanoJob(job *batch.Job) {
	spec := &job.Spec
	spec.Queue = cmp.Or(spec.Queue, scheduling.DefaultQueue)
	spec.SchedulerName = cmp.Or(spec.SchedulerName, events.SchedulerName)
	spec.MaxRetry = cmp.Or(spec.MaxRetry, defaultMaxRetry)
	var minimums int64
	for i := range spec.Tasks {
		defaultTask(&spec.Tasks[i], i)
		minimums += int64(*spec.Tasks[i].MinAvailable)
	}
	spec.MinAvailable = cmp.Or(spec.MinAvailable, int32(min(minimums, math.MaxInt32)))
	for plugin, implied := range impliedPlugins {
		if _, used := spec.Plugins[plugin]; !used {
			continue
		}
		for _, name := range implied {
			if spec.Plugins[name] == nil {
				spec.Plugins[name] = []string{}
			}
		}
	}
}

func defaultTask(task *batch.TaskSpec, index int) {
	task.Name = cmp.Or(task.Name, batch.DefaultTaskSpec+strconv.Itoa(index))
	task.MaxRetry = cmp.Or(task.MaxRetry, defaultMaxRetry)
	if pod := &task.Template.Spec; pod.HostNetwork {
		pod.DNSPolicy = cmp.Or(pod.DNSPolicy, corev1.DNSClusterFirstWithHostNet)
	}
	if task.MinAvailable == nil {
		task.MinAvailable = new(task.Replicas)
		if partitions := task.PartitionPolicy; partitions != nil && partitions.MinPartitions > 0 {
			task.MinAvailable = new(partitions.MinPartitions * partitions.PartitionSize)
		}
	}
}
