package kubelet

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
)

// registerNodes creates the simulated nodes and returns their names.
func registerNodes(ctx context.Context, client kubernetes.Interface, count int) (sets.Set[string], error) {
	names := sets.New[string]()
	var registering errgroup.Group
	registering.SetLimit(16)
	for i := range count {
		name := fmt.Sprint("sim-gpu-", i)
		names.Insert(name)
		registering.Go(func() error { return registerNode(ctx, client, name) })
	}
	return names, registering.Wait()
}

func registerNode(ctx context.Context, client kubernetes.Interface, name string) error {
	_, err := client.CoreV1().Nodes().Create(ctx, gpuNode(name), metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil // the kubelet was restarted; the node keeps what users did to it
	}
	if err != nil {
		return err
	}
	// The API server taints every new node not-ready, and no node controller runs here to lift that.
	_, err = client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	return err
}

func gpuNode(name string) *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("64"),
		corev1.ResourceMemory: resource.MustParse("512Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
		"nvidia.com/gpu":      resource.MustParse("8"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name,
			corev1.LabelOSStable: "linux",
		}},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}
