package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// sparkUnread are the other fields of spark-operator v2.5.
var sparkUnread = strings.Fields(`arguments configMaps coreLimit deleteOnTermination deps dnsConfig driverIngressOptions driverPodDisruptionBudget env
	envFrom envSecretKeyRefs envVars failureRetries hadoopConf hadoopConfigMap hostAliases hostNetwork image imagePullPolicy imagePullSecrets javaOptions
	kubernetesMaster lifecycle mainApplicationFile mainClass maxExecutors memoryLimit monitoring podName podSecurityContext ports proxyUser pythonVersion
	restartPolicy retryInterval schedulerName secrets securityContext serviceAccount serviceAnnotations serviceLabels shareProcessNamespace
	shuffleTrackingEnabled shuffleTrackingTimeout sparkConfigMap sparkUIOptions sparkVersion terminationGracePeriodSeconds timeToLiveSeconds`)

type sparkApplication struct {
	Type           string            `json:"type"`
	Mode           string            `json:"mode"`
	Suspend        bool              `json:"suspend"`
	Conf           map[string]string `json:"sparkConf"`
	OverheadFactor string            `json:"memoryOverheadFactor"`
	NodeSelector   map[string]string `json:"nodeSelector"`
	Volumes        []corev1.Volume   `json:"volumes"`
	Driver         sparkPods         `json:"driver"`
	Executor       sparkPods         `json:"executor"`
	Scheduler      string            `json:"batchScheduler"`
	Options        struct {
		Queue         string              `json:"queue"`
		PriorityClass string              `json:"priorityClassName"`
		Resources     corev1.ResourceList `json:"resources"`
	} `json:"batchSchedulerOptions"`
	Dynamic struct {
		Enabled bool  `json:"enabled"`
		Initial int32 `json:"initialExecutors"`
		Least   int32 `json:"minExecutors"`
	} `json:"dynamicAllocation"`
}

type sparkPods struct {
	Template       corev1.PodTemplateSpec `json:"template"`
	Instances      *int32                 `json:"instances"`
	Cores          *resource.Quantity     `json:"cores"`
	CoreRequest    *resource.Quantity     `json:"coreRequest"`
	Memory         string                 `json:"memory"`
	Overhead       string                 `json:"memoryOverhead"`
	Labels         map[string]string      `json:"labels"`
	Annotations    map[string]string      `json:"annotations"`
	NodeSelector   map[string]string      `json:"nodeSelector"`
	Affinity       *corev1.Affinity       `json:"affinity"`
	Tolerations    []corev1.Toleration    `json:"tolerations"`
	PriorityClass  string                 `json:"priorityClassName"`
	Sidecars       []corev1.Container     `json:"sidecars"`
	InitContainers []corev1.Container     `json:"initContainers"`
	Mounts         []corev1.VolumeMount   `json:"volumeMounts"`
	GPU            struct {
		Name     corev1.ResourceName `json:"name"`
		Quantity int64               `json:"quantity"`
	} `json:"gpu"`
}

func (s *submission) submitSpark(given *unstructured.Unstructured) error {
	app, err := specOf[sparkApplication](given, sparkUnread)
	if err != nil {
		return err
	}
	if app.Scheduler != events.SchedulerName {
		return fmt.Errorf("it does not have batchScheduler: %s, so its operator would make no gang of it", events.SchedulerName)
	}
	s.resume(given.GetKind(), given.GetName(), app.Suspend)
	group := &scheduling.PodGroup{ObjectMeta: ownedBy(given, "spark-"+given.GetName()+"-pg"), Spec: scheduling.PodGroupSpec{
		MinMember: 1, MinResources: &corev1.ResourceList{}, Queue: app.Options.Queue, PriorityClassName: app.Options.PriorityClass,
	}}
	count, err := app.executors()
	if err != nil {
		return err
	}
	first := []podSet{{prefix: given.GetName() + "-driver", count: 1, single: true}}
	later := []podSet{{prefix: given.GetName() + "-exec", count: count}}
	if app.Mode == "client" { // the driver is elsewhere
		first, later = later, nil
		first[0].template, err = app.pod(&app.Executor, "executor", count, group)
	} else if first[0].template, err = app.pod(&app.Driver, "driver", 1, group); err == nil {
		later[0].template, err = app.pod(&app.Executor, "executor", count, group)
	}
	if err != nil {
		return err
	}
	if len(app.Options.Resources) > 0 {
		group.Spec.MinResources = &app.Options.Resources
	}
	return s.launchSets(given, group, first, later)
}

// executors is how many the driver asks for at first.
func (app *sparkApplication) executors() (int64, error) {
	least := int32(1)
	if app.Dynamic.Enabled {
		least = max(app.Dynamic.Initial, app.Dynamic.Least)
	}
	count, err := app.number("spark.executor.instances", int64(least))
	if app.Executor.Instances != nil {
		count, err = int64(*app.Executor.Instances), nil
	}
	if app.Dynamic.Enabled {
		count = max(count, int64(least))
	}
	return count, err
}

func (app *sparkApplication) number(key string, otherwise int64) (int64, error) {
	text, set := app.Conf[key]
	if !set {
		return otherwise, nil
	}
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s in its sparkConf is %.40q, which is no count", key, text)
	}
	return number, nil
}

// pod returns the template of a role, and adds so many pods to the group's minResources. That has only the CPU and memory of Spark's own container.
func (app *sparkApplication) pod(pods *sparkPods, role string, count int64, group *scheduling.PodGroup) (*corev1.PodTemplateSpec, error) {
	cores, coresErr := app.number("spark."+role+".cores", 1)
	memory, memoryErr := app.memory(pods, role)
	if err := errors.Join(coresErr, memoryErr); err != nil {
		return nil, fmt.Errorf("its %s: %w", role, err)
	}
	requests := corev1.ResourceList{
		corev1.ResourceCPU:    *cmp.Or(pods.CoreRequest, pods.Cores, resource.NewQuantity(cores, resource.DecimalSI)),
		corev1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI),
	}
	addRequests(*group.Spec.MinResources, &corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}}, count)
	if pods.GPU.Name != "" && pods.GPU.Quantity > 0 {
		requests[pods.GPU.Name] = *resource.NewQuantity(pods.GPU.Quantity, resource.DecimalSI)
	}
	template := pods.Template.DeepCopy()
	template.Labels, template.Annotations = merged(template.Labels, pods.Labels, map[string]string{"spark-role": role}), merged(template.Annotations, pods.Annotations)
	spec := &template.Spec
	if len(spec.Containers) == 0 {
		spec.Containers = []corev1.Container{{Name: role}}
	}
	own := &spec.Containers[max(0, slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == "spark-kubernetes-"+role }))]
	own.Resources.Requests = merged(own.Resources.Requests, requests)
	spec.Containers, spec.InitContainers = append(spec.Containers, pods.Sidecars...), append(spec.InitContainers, pods.InitContainers...)
	spec.SchedulerName, spec.RestartPolicy, spec.PriorityClassName = app.Scheduler, corev1.RestartPolicyNever, cmp.Or(pods.PriorityClass, spec.PriorityClassName)
	spec.NodeSelector, spec.Affinity = merged(spec.NodeSelector, app.NodeSelector, pods.NodeSelector), cmp.Or(pods.Affinity, spec.Affinity)
	spec.Tolerations = append(spec.Tolerations, pods.Tolerations...)
	for _, volume := range app.Volumes {
		if slices.ContainsFunc(pods.Mounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name }) {
			spec.Volumes = append(spec.Volumes, volume)
		}
	}
	return template, nil
}

// memory is what Spark requests for a pod: the heap, an overhead, and what an executor keeps off the heap.
func (app *sparkApplication) memory(pods *sparkPods, role string) (int64, error) {
	const leastOverhead = 384 << 20
	var faults []error
	size := func(texts ...string) int64 {
		bytes, err := sparkBytes(cmp.Or(append(texts, "0")...))
		faults = append(faults, err)
		return bytes
	}
	heap, factor := size(pods.Memory, app.Conf["spark."+role+".memory"], "1g"), 0.1
	if app.Type == "Python" || app.Type == "R" {
		factor = 0.4
	}
	if app.OverheadFactor != "" {
		var err error
		if factor, err = strconv.ParseFloat(app.OverheadFactor, 64); err != nil || !(factor >= 0 && factor <= 100) {
			return 0, fmt.Errorf("the memoryOverheadFactor %.40q is no number from 0 to 100", app.OverheadFactor)
		}
	}
	total := heap + size(pods.Overhead, app.Conf["spark."+role+".memoryOverhead"], fmt.Sprint(max(int64(float64(heap)*factor), leastOverhead)>>20))
	if role == "executor" && app.Type == "Python" {
		total += size(app.Conf["spark.executor.pyspark.memory"])
	}
	if role == "executor" && app.Conf["spark.memory.offHeap.enabled"] == "true" {
		total += size(app.Conf["spark.memory.offHeap.size"])
	}
	return total >> 20 << 20, errors.Join(faults...)
}

var sparkSize = regexp.MustCompile(`^([0-9]{1,16})(b|[kmgt]b?)?$`)

// sparkBytes reads a size in Java's notation, where 4g is 4Gi and a bare number counts mebibytes.
func sparkBytes(text string) (int64, error) {
	const most = 1 << 50
	if parts := sparkSize.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		number, _ := strconv.ParseInt(parts[1], 10, 64) // it has too few digits to fail
		if shift := 10 * strings.IndexByte("bkmgt", cmp.Or(parts[2], "m")[0]); number <= most>>shift {
			return number << shift, nil
		}
	}
	return 0, fmt.Errorf("%.40q is no size of memory that Spark takes, such as 512m or 4g", text)
}
