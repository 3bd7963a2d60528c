package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/tests/sandbox/kubelet"
)

const (
	// nodeGrace outlasts a restart of the API server, during which no node can renew its Lease.
	nodeGrace    = 25 * time.Second
	replaceAfter = 3 * time.Second
	// poolKey labels and taints the nodes of one exposed job. The others must be left alone: nothing
	// makes a bare pod again, and the stock mpi-operator fails a job whatever the scheduler does.
	poolKey        = "chaos/pool"
	exposedWorkers = 8
)

// nodeFault is a patch that breaks a node.
type nodeFault struct {
	patch       string
	subresource []string
	// meetsNewPods is set if it does nothing to a pod that runs, and so must be there before the job.
	meetsNewPods bool
}

func annotation(key, value string) string {
	return fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, key, value)
}

var (
	deadNode     = &nodeFault{patch: annotation(kubelet.StateAnnotation, kubelet.Dead)}
	shutDownNode = &nodeFault{patch: annotation(kubelet.StateAnnotation, kubelet.ShuttingDown)}
	brokenPlugin = &nodeFault{patch: annotation(kubelet.RefuseAnnotation, "UnexpectedAdmissionError"), meetsNewPods: true}
	brokenGPU    = &nodeFault{patch: `{"status": {"conditions": [{"type": "SysLogsXIDError", "status": "True"}]}}`, subresource: []string{"status"}}
)

// repair is when a node broke, when a gang's pod there was deleted or failed, and when all were bound elsewhere.
type repair struct{ struck, lost, whole time.Time }

// breakNodes plays the faults of nodes one by one. It runs beside the other faults, so that those strike amid repairs.
func (r *run) breakNodes(ctx context.Context, plan []fault) error {
	dice := rand.New(rand.NewPCG(r.Seed, 1))
	for i, f := range plan {
		j := job{kind: pick(dice, kindsThatMusterRuns), Name: fmt.Sprint("exposed-", i), Workers: exposedWorkers, GPUs: 8, Exposed: true}
		took, err := r.expose(ctx, j, f.node)
		if err != nil {
			return fmt.Errorf("%s under %s: %w", f.name, j.Name, err)
		}
		r.repairs[f.name] = append(r.repairs[f.name], took)
		fmt.Fprintf(r.Out, "%s       %-21s %-20s %5.1fs\n", took.struck.Format(time.TimeOnly), f.name, j.Name, took.whole.Sub(took.struck).Seconds())
	}
	return nil
}

// expose runs a job on new nodes, of which one is spare and one breaks. It must succeed with no retry spent.
func (s *site) expose(ctx context.Context, j job, f *nodeFault) (took repair, err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*patience) // other faults come in between
	defer cancel()
	w := s.workload
	if err := w.addPool(ctx, j); err != nil {
		return took, err
	}
	var objects []*unstructured.Unstructured
	if f.meetsNewPods {
		s.checker.expect(j.Name, j.Workers, false)
	} else if objects, err = w.start(ctx, j); err != nil {
		return took, err
	}
	repaired := s.checker.strike(j.Name, j.FaultyNode(), j.restartsWhole)
	err = persist(ctx, func() error {
		_, err := w.kube.CoreV1().Nodes().Patch(ctx, j.FaultyNode(), types.StrategicMergePatchType, []byte(f.patch), metav1.PatchOptions{}, f.subresource...)
		return err
	})
	if err == nil && f.meetsNewPods {
		objects, err = w.submit(ctx, j)
	}
	if err != nil {
		return took, err
	}
	select {
	case took = <-repaired:
	case <-ctx.Done():
		return took, fmt.Errorf("the %s did not replace a pod on %s", objects[0].GetKind(), j.FaultyNode())
	}
	if err := errors.Join(w.checkNoRetry(ctx, objects[0]), w.finish(ctx, j, objects)); err != nil {
		return took, err
	}
	return took, persist(ctx, func() error {
		return w.kube.CoreV1().Nodes().DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: poolKey + "=" + j.Name})
	})
}

// addPool makes a node for each worker, and one more. It returns once Kubernetes has found them Ready.
func (w *workload) addPool(ctx context.Context, j job) (err error) {
	nodes := w.kube.CoreV1().Nodes()
	for i := range j.Workers + 1 {
		node := kubelet.GPUNode(fmt.Sprint(j.Name, "-node-", i))
		node.Labels[poolKey], node.Spec.Taints = j.Name, []corev1.Taint{{Key: poolKey, Effect: corev1.TaintEffectNoSchedule}}
		w.checker.addNode(node)
		err = errors.Join(err, persist(ctx, func() error {
			_, err := nodes.Create(ctx, node, metav1.CreateOptions{})
			return ignore(err, apierrors.IsAlreadyExists)
		}))
	}
	return errors.Join(err, persist(ctx, func() error {
		pool, err := nodes.List(ctx, metav1.ListOptions{LabelSelector: poolKey + "=" + j.Name})
		for i := 0; err == nil && i < len(pool.Items); i++ {
			if node := &pool.Items[i]; len(node.Spec.Taints) > 1 {
				err = fmt.Errorf("%s has the taints %v", node.Name, node.Spec.Taints)
			}
		}
		return err
	}))
}

// checkNoRetry reads a Volcano Job's count, which is written before any pod is replaced. An exposed PyTorchJob has no retry to spend.
func (w *workload) checkNoRetry(ctx context.Context, object *unstructured.Unstructured) error {
	var retries int64
	err := persist(ctx, func() error {
		live, err := w.client(object).Get(ctx, object.GetName(), metav1.GetOptions{})
		if err == nil {
			retries, _, err = unstructured.NestedInt64(live.Object, "status", "retryCount")
		}
		return err
	})
	if retries > 0 {
		return fmt.Errorf("the job has spent %d retries", retries)
	}
	return err
}
