package kubelet

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// SimulatedLabel marks the nodes that the kubelet serves: its own, and any other that is given it.
const SimulatedLabel = "muster-sandbox/simulated"

const (
	gpu = corev1.ResourceName("nvidia.com/gpu")
	// heartbeatsPerLease is how many renewals a real kubelet's lease outlasts.
	heartbeatsPerLease = 4
)

func (k *kubelet) registerNodes(ctx context.Context) error {
	var registering errgroup.Group
	registering.SetLimit(16)
	for i := range k.Nodes {
		registering.Go(func() error { return k.registerNode(ctx, fmt.Sprint("sim-gpu-", i)) })
	}
	return registering.Wait()
}

func (k *kubelet) registerNode(ctx context.Context, name string) error {
	nodes := k.client.CoreV1().Nodes()
	_, err := nodes.Create(ctx, GPUNode(name), metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil // the kubelet was restarted; the node keeps what users did to it
	}
	if err != nil {
		return err
	}
	// The API server taints every new node not-ready, and there may be no node controller to lift that.
	_, err = nodes.Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	return err
}

// GPUNode is a simulated node, as the kubelet registers it.
func GPUNode(name string) *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("64"),
		corev1.ResourceMemory: resource.MustParse("512Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
		gpu:                   resource.MustParse("8"),
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name,
			corev1.LabelOSStable: "linux",
			SimulatedLabel:       "true",
		}},
		Status: corev1.NodeStatus{Capacity: capacity, Allocatable: capacity},
	}
	reportConditions(node)
	return node
}

func (k *kubelet) syncNode(ctx context.Context, name cache.ObjectName) error {
	node, err := k.nodes.Get(name.Name)
	if err != nil {
		return err
	}
	if state, _ := stateOf(node); state == Dead {
		return nil
	}
	if k.Heartbeat > 0 {
		k.nodeQueue.AddAfter(name, k.Heartbeat)
		if err := k.renewLease(ctx, node); err != nil {
			return err
		}
	}
	if node = node.DeepCopy(); reportConditions(node) {
		_, err = k.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	}
	return err
}

// renewLease drops the record of field managers, whose upkeep would be much of the API server's work.
func (k *kubelet) renewLease(ctx context.Context, node *corev1.Node) error {
	leases := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	renewal := fmt.Appendf(nil, `{"metadata": {"managedFields": [{}]}, "spec": {"renewTime": %q}}`, metav1.NowMicro().UTC().Format(metav1.RFC3339Micro))
	if _, err := leases.Patch(ctx, node.Name, types.MergePatchType, renewal, metav1.PatchOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	lease := coordinationapply.Lease(node.Name, corev1.NamespaceNodeLease).
		WithOwnerReferences(metaapply.OwnerReference().WithAPIVersion("v1").WithKind("Node").WithName(node.Name).WithUID(node.UID)).
		WithSpec(coordinationapply.LeaseSpec().WithHolderIdentity(node.Name).WithRenewTime(metav1.NowMicro()).
			WithLeaseDurationSeconds(max(1, int32((heartbeatsPerLease * k.Heartbeat).Seconds()))))
	_, err := leases.Apply(ctx, lease, metav1.ApplyOptions{FieldManager: "kubelet", Force: true})
	return err
}

// reportConditions sets the conditions that are a kubelet's. It leaves a pressure that someone has made True.
func reportConditions(node *corev1.Node) (changed bool) {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status"}
	if state, err := stateOf(node); err != nil {
		ready.Message = err.Error()
	} else if state == ShuttingDown {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "KubeletNotReady", "node is shutting down"
	}
	for _, condition := range []corev1.NodeCondition{
		ready,
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory"},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure"},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID"},
	} {
		condition.LastHeartbeatTime, condition.LastTransitionTime = metav1.Now(), metav1.Now()
		i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == condition.Type })
		if i < 0 {
			node.Status.Conditions, changed = append(node.Status.Conditions, condition), true
			continue
		}
		old := &node.Status.Conditions[i]
		isPressure := old.Type != corev1.NodeReady && old.Status == corev1.ConditionTrue
		if !isPressure && (old.Status != condition.Status || old.Message != condition.Message) {
			*old, changed = condition, true
		}
	}
	return changed
}
