package review

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	patching "github.com/evanphx/json-patch/v5"
	"gomodules.xyz/jsonpatch/v2"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/muster-scheduler/muster/shared/blame"
)

// encode is not events.JSON, whose encoder would keep 2 MiB of compiled code for each type with a pod template in it.
func encode[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	utilruntime.Must(err)
	return encoded
}

// decodeRequest returns no old object for a create, or if the stored one is unreadable.
func decodeRequest[T any](request admission.Request) (object, old *T, unreadable *field.Error) {
	old, _ = decode[T](request.OldObject.Raw)
	object, unreadable = decode[T](request.Object.Raw)
	return object, old, unreadable
}

// decode overlooks what cannot be read in the status, which is not the user's to mend.
func decode[T any](document []byte) (*T, *field.Error) {
	object := new(T)
	faults, err := blame.Decode(document, object)
	if err != nil {
		return nil, field.InternalError(specPath, err)
	}
	if fault := faults.BeyondStatus(); fault != nil {
		return nil, fault
	}
	return object, nil
}

// defaulting patches in what setDefaults adds, and leaves the rest as the user wrote it. Writing the
// whole object back would respell quantities and drop newer fields, which GitOps tools take for drift.
func defaulting[T any](setDefaults func(object, old *T)) admission.HandlerFunc {
	return func(_ context.Context, request admission.Request) admission.Response {
		object, old, unreadable := decodeRequest[T](request)
		if unreadable != nil {
			return admission.Allowed("") // the CRD's schema, or else validation, will say what is wrong
		}
		before := encode(object)
		setDefaults(object, old)
		defaulted, err := addChanges(request.Object.Raw, before, encode(object))
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return admission.PatchResponseFromRaw(request.Object.Raw, defaulted)
	}
}

// addChanges gives a document the members that are new or different in after. Their parents may be missing from it.
func addChanges(document, before, after []byte) ([]byte, error) {
	changes, err := jsonpatch.CreatePatch(before, after)
	if err != nil || len(changes) == 0 {
		return document, err
	}
	for i := range changes {
		changes[i].Operation = "add"
	}
	patch, err := patching.DecodePatch(encode(changes))
	if err != nil {
		return nil, err
	}
	return patch.ApplyWithOptions(document, &patching.ApplyOptions{EnsurePathExistsOnAdd: true})
}

// changedFields lists where two values differ.
func changedFields[T any](root *field.Path, before, after T) []*field.Path {
	changes, _ := jsonpatch.CreatePatch(encode(before), encode(after)) // both are JSON
	slices.SortFunc(changes, func(a, b jsonpatch.Operation) int { return strings.Compare(a.Path, b.Path) })
	paths := make([]*field.Path, len(changes))
	for i, change := range changes {
		paths[i] = root
		for _, step := range strings.Split(change.Path, "/")[1:] {
			if index, err := strconv.Atoi(step); err == nil {
				paths[i] = paths[i].Index(index)
			} else {
				paths[i] = paths[i].Child(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
			}
		}
	}
	return paths
}
