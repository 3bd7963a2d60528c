package gangcheck

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Flavour varies a load.
type Flavour string

// The flavours. A load with none has gangs of like pods, in one queue, on empty nodes.
const (
	Mixed    Flavour = "mixed"    // a chief with no GPU, and workers whose size differs from gang to gang
	Affinity Flavour = "affinity" // a gang's pods keep off each other's nodes, and spread over three zones
	Queues   Flavour = "queues"   // 100 queues, of weights 1 to 3
	Churn    Flavour = "churn"    // the GPUs are all taken, and a gang is deleted just before each that is timed
	Preempt  Flavour = "preempt"  // the GPUs are all taken, and each gang that is timed has a higher priority
	Bulky    Flavour = "bulky"    // each pod has 100 KiB of environment
)

const (
	zones, queues = 3, 100
	fillerPrefix  = "filler"
)

// vary gives a gang of one role the load's flavour.
func (t *trial) vary(g *gang) {
	serial, workers := int64(crc32.ChecksumIEEE([]byte(g.Name))), &g.Roles[0]
	switch t.Flavour {
	case Mixed:
		gpus := int64(1) << (serial % 3)
		workers.Replicas--
		workers.Needs = corev1.ResourceList{
			"cpu": *resource.NewQuantity(gpus+serial%7, ""), "memory": *resource.NewQuantity((8+serial%23)<<30, resource.BinarySI), "nvidia.com/gpu": *resource.NewQuantity(gpus, ""),
		}
		g.Roles = append(g.Roles, role{Name: "chief", Replicas: 1, Needs: corev1.ResourceList{"cpu": *resource.NewQuantity(1+serial%3, "")}})
	case Affinity:
		own := &metav1.LabelSelector{MatchLabels: map[string]string{"gang": g.Name}}
		workers.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: own}},
		}}
		workers.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: own},
		}
	case Queues:
		g.Spec["queue"] = fmt.Sprint("queue-", serial%queues)
	case Preempt:
		rank(g)
	case Bulky:
		main := corev1.Container{Name: "main", Image: "example.test/idle"}
		for i := range 100 {
			main.Env = append(main.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("x", 1<<10)})
		}
		workers.Spec.Containers = []corev1.Container{main}
	default:
	}
}

// addQueue opens the queue too, for a scheduler that leaves that to a controller.
func (t *trial) addQueue(ctx context.Context, i int) error {
	name := fmt.Sprint("queue-", i)
	err := t.create(ctx, map[string]any{
		"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": map[string]any{"name": name}, "spec": map[string]any{"weight": 1 + i%3},
	})
	client, _, resolveErr := t.resolve("queues.scheduling.volcano.sh/" + name)
	if err = errors.Join(err, resolveErr); err == nil {
		_, err = client.Patch(ctx, name, types.MergePatchType, []byte(`{"status":{"state":"Open"}}`), metav1.PatchOptions{}, "status")
	}
	return err
}

// fill takes every GPU with gangs like those that are timed.
func (t *trial) fill(ctx context.Context) error {
	return parallel(t.Nodes*8/t.Size-1, func(i int) error { // the gang that warms up has taken its own
		name := fmt.Sprint(fillerPrefix, i)
		err := t.submit(ctx, name, "4")
		if err == nil {
			_, _, err = t.await(ctx, name)
		}
		return err
	})
}

func (t *trial) endFiller(ctx context.Context, i int) error {
	return t.kube.CoreV1().Pods(t.namespace).DeleteCollection(ctx, atOnce, metav1.ListOptions{LabelSelector: fmt.Sprint("gang=", fillerPrefix, i)})
}
