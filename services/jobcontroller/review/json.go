package review

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	patching "github.com/evanphx/json-patch/v5"
	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/muster-scheduler/muster/events"
)

// decodeRequest returns no old object for a create, or if the stored one is unreadable.
func decodeRequest[T any](request admission.Request) (object, old *T, unreadable *field.Error) {
	object, old = new(T), new(T)
	if json.Unmarshal(request.OldObject.Raw, old) != nil {
		old = nil
	}
	if err := json.Unmarshal(request.Object.Raw, object); err != nil {
		reads := func(text json.RawMessage) bool { return json.Unmarshal(text, new(T)) == nil }
		path, value := blame(nil, request.Object.Raw, reads)
		return nil, nil, field.Invalid(path, value, err.Error())
	}
	return object, old, nil
}

// blame finds the value that keeps a document from being read, such as a duration of "5 minutes": a
// CRD lets those through, and the decoder does not say where they are. It tries each member alone.
func blame(path *field.Path, value json.RawMessage, reads func(json.RawMessage) bool) (*field.Path, json.RawMessage) {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	_, _ = json.Unmarshal(value, &members), json.Unmarshal(value, &items)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		alone := func(member json.RawMessage) bool { return reads(events.JSON(map[string]json.RawMessage{name: member})) }
		if !alone(members[name]) {
			return blame(path.Child(name), members[name], alone)
		}
	}
	for i, item := range items {
		alone := func(item json.RawMessage) bool { return reads(events.JSON([]json.RawMessage{item})) }
		if !alone(item) {
			return blame(path.Index(i), item, alone)
		}
	}
	return path, value
}

// defaulting patches in what setDefaults adds, and leaves the rest as the user wrote it. Writing the
// whole object back would respell quantities and drop newer fields, which GitOps tools take for drift.
func defaulting[T any](setDefaults func(object, old *T)) admission.HandlerFunc {
	return func(_ context.Context, request admission.Request) admission.Response {
		object, old, unreadable := decodeRequest[T](request)
		if unreadable != nil {
			return admission.Allowed("") // the CRD's schema, or else validation, will say what is wrong
		}
		before := events.JSON(object)
		setDefaults(object, old)
		defaulted, err := addChanges(request.Object.Raw, before, events.JSON(object))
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
	patch, err := patching.DecodePatch(events.JSON(changes))
	if err != nil {
		return nil, err
	}
	return patch.ApplyWithOptions(document, &patching.ApplyOptions{EnsurePathExistsOnAdd: true})
}

// changedFields lists where two values differ.
func changedFields[T any](root *field.Path, before, after T) []*field.Path {
	changes, _ := jsonpatch.CreatePatch(events.JSON(before), events.JSON(after)) // both are JSON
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
