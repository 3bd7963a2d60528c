package volumes

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-helpers/storage/volume"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
)

// PreBind binds a volume to a claim, or selects the node to provision one for. Kubernetes' volume controller or the provisioner does the rest.
// It is safe to repeat: the claim keeps the placement's stamp, so a node that the provisioner has turned down is not selected again.
func PreBind(ctx context.Context, client kubernetes.Interface, p events.Preparation, stamp string) error {
	claims := client.CoreV1().PersistentVolumeClaims(p.Claim.Namespace)
	claim, err := claims.Get(ctx, p.Claim.Name, metav1.GetOptions{})
	if err != nil || claim.UID != p.Claim.UID || claim.Spec.VolumeName != "" {
		return kube.IgnoreGone(err)
	}
	if p.Volume == "" {
		if metav1.HasAnnotation(claim.ObjectMeta, volume.AnnSelectedNode) || claim.Annotations[events.PlacementAnnotation] == stamp {
			return nil
		}
		patch := applycore.PersistentVolumeClaim(claim.Name, claim.Namespace).WithResourceVersion(claim.ResourceVersion).
			WithAnnotations(map[string]string{volume.AnnSelectedNode: p.Node, events.PlacementAnnotation: stamp})
		_, err = claims.Patch(ctx, claim.Name, types.MergePatchType, events.JSON(patch), metav1.PatchOptions{})
		return err
	}
	pv, err := client.CoreV1().PersistentVolumes().Get(ctx, p.Volume, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if pv.Spec.ClaimRef != nil && !volume.IsVolumeBoundToClaim(pv, claim) {
		return fmt.Errorf("%w: PersistentVolume %q went to another claim", kube.ErrOvertaken, pv.Name)
	}
	bound, changed, err := volume.GetBindVolumeToClaim(pv, claim)
	if err == nil && changed {
		_, err = client.CoreV1().PersistentVolumes().Update(ctx, bound, metav1.UpdateOptions{})
	}
	return err
}
