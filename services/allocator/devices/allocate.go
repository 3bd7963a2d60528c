package devices

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/reason"
)

// allocate runs Kubernetes' structured allocator for some claims on one node. It assumes nothing.
func (s *Store) allocate(node *corev1.Node, claims []*events.DeviceClaim) (map[*events.DeviceClaim]*resourceapi.AllocationResult, *events.Obstacle) {
	if len(claims) == 0 {
		return nil, nil
	}
	var wanted []*resourceapi.ResourceClaim
	for _, claim := range claims {
		wanted = append(wanted, &resourceapi.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name}, Spec: claim.Spec})
	}
	visible, ctx := s.slicesFor(node.Name), &budget{Context: context.Background(), steps: allocatorSteps}
	allocated := s.allocatedIn(visible)
	if s.tooFewFree(claims, visible, allocated) {
		return nil, &events.Obstacle{Constraint: events.NoDevices}
	}
	allocator, err := structured.NewAllocator(ctx, features, allocated, classes{s.state}, visible, expressions())
	var results []resourceapi.AllocationResult
	if err == nil {
		results, err = allocator.Allocate(ctx, node, wanted)
	}
	switch {
	case ctx.steps < 0:
		return nil, &events.Obstacle{Constraint: events.DeviceError, Name: errTooHard.Error()}
	case err != nil:
		return nil, &events.Obstacle{Constraint: events.DeviceError, Name: reason.Clip(err.Error(), reason.MaxBytes/4)}
	case len(results) == 0:
		return nil, &events.Obstacle{Constraint: events.NoDevices}
	}
	allocations := map[*events.DeviceClaim]*resourceapi.AllocationResult{}
	for i, claim := range claims {
		allocations[claim] = &results[i]
		for j := range results[i].Devices.Results {
			// The allocator draws these at random, which a replay could not repeat.
			if r := &results[i].Devices.Results[j]; r.ShareID != nil {
				r.ShareID = new(types.UID(uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s/%d", claim.UID, j)).String()))
			}
		}
	}
	return allocations, nil
}

// allocatorSteps bounds the allocator's own backtracking for one pod on one node.
const allocatorSteps = 20_000

var errTooHard = errors.New("the search for devices ran out of its budget")

// budget is a context that expires after a number of calls to Err. The allocator calls Err once
// a step, so unlike a timeout this stops it at the same point in every replay.
type budget struct {
	context.Context
	steps int
}

func (b *budget) Err() error {
	if b.steps--; b.steps < 0 {
		return errTooHard
	}
	return nil
}
