package blueprint

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
)

// DefaultInitImage is training-operator's for the container init-pytorch.
const DefaultInitImage = "alpine:3.10"

type pytorchJob struct {
	trainingJob
	*training.PyTorchJob
}

func (j pytorchJob) introduce(pod *corev1.Pod, slot events.Slot) {
	all := pointersTo(pod.Spec.Containers)
	all.setEnv(unbuffered)
	if j.roles[masterTask] != nil {
		master, port, rank := j.firstPod(masterTask), j.port(masterTask, training.PyTorchJobDefaultPortName), slot.Index
		if slot.Task == workerTask {
			rank++
			addInitContainer(pod, awaitName(master, cmp.Or(j.InitImage, DefaultInitImage)))
		}
		processes, err := strconv.Atoi(ptr.Deref(j.Spec.NprocPerNode, ""))
		if err != nil { // such as "auto"
			processes = 1
		}
		all.setEnv(number("MASTER_PORT", port), number("PET_MASTER_PORT", port), text("MASTER_ADDR", master), text("PET_MASTER_ADDR", master),
			number("WORLD_SIZE", j.Replicas()*processes), number("RANK", rank), number("PET_NODE_RANK", rank))
	}
	if j.Spec.NprocPerNode != nil {
		all.setEnv(text("PET_NPROC_PER_NODE", *j.Spec.NprocPerNode))
	}
	if j.Spec.ElasticPolicy == nil {
		all.setEnv(number("PET_NNODES", j.Replicas()))
	} else {
		all.setEnv(j.elasticEnv(j.Spec.ElasticPolicy)...)
	}
}

func (j pytorchJob) elasticEnv(policy *training.ElasticPolicy) []corev1.EnvVar {
	host, port := ptr.Deref(policy.RDZVHost, j.firstPod(workerTask)), ptr.Deref(policy.RDZVPort, j.port(workerTask, training.PyTorchJobDefaultPortName))
	env := []corev1.EnvVar{
		text("PET_RDZV_ENDPOINT", fmt.Sprintf("%s:%d", host, port)),
		text("PET_RDZV_BACKEND", string(ptr.Deref(policy.RDZVBackend, training.BackendC10D))),
		text("PET_NNODES", fmt.Sprintf("%d:%d", *policy.MinReplicas, *policy.MaxReplicas)),
	}
	if policy.MaxRestarts != nil {
		env = append(env, number("PET_MAX_RESTARTS", *policy.MaxRestarts))
	}
	if policy.NProcPerNode != nil {
		env = append(env, number("PET_NPROC_PER_NODE", *policy.NProcPerNode))
	}
	if policy.RDZVID != nil {
		env = append(env, text("PET_RDZV_ID", *policy.RDZVID))
	}
	var settings []string
	for _, setting := range policy.RDZVConf {
		settings = append(settings, setting.Key+"="+setting.Value)
	}
	if settings != nil {
		env = append(env, text("PET_RDZV_CONF", strings.Join(settings, ",")))
	}
	if ptr.Deref(policy.Standalone, false) {
		env = append(env, text("PET_STANDALONE", ""))
	}
	return env
}

func (j pytorchJob) autoscaler() []metav1.Object {
	policy := j.Spec.ElasticPolicy
	if policy == nil || len(policy.Metrics) == 0 {
		return nil
	}
	return []metav1.Object{&autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: j.meta(j.Name, nil), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: j.owner.APIVersion, Kind: j.owner.Kind, Name: j.Name},
		MinReplicas:    policy.MinReplicas, MaxReplicas: *policy.MaxReplicas, Metrics: policy.Metrics,
	}}}
}

// awaitName holds a pod until a host's name resolves, for 200 s at a time.
func awaitName(host, image string) corev1.Container {
	amounts := func(cpu, memory string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	}
	return corev1.Container{
		Name: "init-pytorch", Image: image, ImagePullPolicy: corev1.PullIfNotPresent,
		Command:   retryCommand(100, `nslookup "$1"`, host),
		Resources: corev1.ResourceRequirements{Requests: amounts("50m", "10Mi"), Limits: amounts("100m", "20Mi")},
	}
}

// retryCommand runs a shell test on its arguments every two seconds, until it passes or the tries are used up.
func retryCommand(tries int, test string, arguments ...string) []string {
	script := fmt.Sprintf(`left=%d; until %s; do left=$((left - 1)); [ "$left" -gt 0 ] || exit 1; echo "Waiting for $*"; sleep 2; done`, tries, test)
	return append([]string{"sh", "-c", script, "sh"}, arguments...)
}

// addInitContainer gives way to one of the same name in the template, which is how a user chooses another image.
func addInitContainer(pod *corev1.Pod, container corev1.Container) {
	if len(pointersTo(pod.Spec.InitContainers).named(container.Name)) == 0 {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, container)
	}
}
