// Package blame decodes JSON that may hold values which Go's types refuse, such as a duration of
// "5 minutes" or a quantity of "1e9.5". It reads all the rest, and says where each such value is.
// Decoders mostly stop at the first, and do not say.
package blame

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/reason"
)

// maxQuoted bounds each name and value in a fault, so that the cause still fits a message.
const maxQuoted = 100

// Decode fills what into points to with all of the document that can be read, and returns the faults of the rest.
// An error means that the document is no JSON object.
func Decode(document []byte, into any) (Faults, error) {
	if !MayBeCostly(document) && kubejson.Unmarshal(document, into) == nil {
		return nil, nil
	}
	object, err := Parse(document)
	if err != nil {
		return nil, err
	}
	faults := Prune(object, reflect.TypeOf(into))
	reflect.ValueOf(into).Elem().SetZero()
	return faults, kubejson.Unmarshal(events.JSON(object), into)
}

// Parse reads an object of any type, and keeps its numbers as they are written.
func Parse(document []byte) (object map[string]any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	err = decoder.Decode(&object)
	return object, err
}

// Prune takes out of a parsed object the values that keep it from being decoded as the given type.
func Prune(object map[string]any, as reflect.Type) Faults {
	var p pruner
	p.keeps(nil, object, as)
	return p.faults
}

type pruner struct{ faults Faults }

// keeps prunes the parts of a value, and reports whether the value itself can stay.
func (p *pruner) keeps(path *field.Path, value any, as reflect.Type) bool {
	for as.Kind() == reflect.Pointer {
		as = as.Elem()
	}
	members, isObject := value.(map[string]any)
	items, isList := value.([]any)
	switch readsItself := reflect.PointerTo(as).Implements(reflect.TypeFor[json.Unmarshaler]()); {
	case isObject && !readsItself && (as.Kind() == reflect.Struct || as.Kind() == reflect.Map):
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if member := memberType(as, name); member != nil && !p.keeps(path.Child(reason.Clip(name, maxQuoted)), members[name], member) {
				delete(members, name)
			}
		}
	case isList && !readsItself && as.Kind() == reflect.Slice:
		for i := range items {
			if !p.keeps(path.Index(i), items[i], as.Elem()) {
				items[i] = nil
			}
		}
	default:
		return p.reads(path, events.JSON(value), as)
	}
	return true
}

func (p *pruner) reads(path *field.Path, text json.RawMessage, as reflect.Type) bool {
	var detail string
	if as == reflect.TypeFor[resource.Quantity]() && MayBeCostly(text) {
		detail = outOfRange
	} else if err := kubejson.Unmarshal(text, reflect.New(as).Interface()); err != nil {
		detail = describe(err, as)
	} else {
		return true
	}
	if len(text) > maxQuoted {
		text = events.JSON(reason.Clip(strings.Trim(string(text), `"`), maxQuoted))
	}
	p.faults.add(field.Invalid(path, text, reason.Clip(detail, 2*maxQuoted)))
	return false
}

// fieldTypes caches, for each struct, the types of its fields by their names in JSON.
var fieldTypes sync.Map

// memberType returns nil for a field that a struct does not have.
func memberType(of reflect.Type, name string) reflect.Type {
	if of.Kind() == reflect.Map {
		return of.Elem()
	}
	types, known := fieldTypes.Load(of)
	if !known {
		types = fieldsOf(of)
		fieldTypes.Store(of, types)
	}
	return types.(map[string]reflect.Type)[name]
}

func fieldsOf(of reflect.Type) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for f := range of.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			types[name] = f.Type
		} else if f.Anonymous && f.Type.Kind() == reflect.Struct {
			maps.Copy(types, fieldsOf(f.Type))
		}
	}
	return types
}

// describe says in the terms of a manifest what a decoder says in those of Go.
func describe(err error, as reflect.Type) string {
	switch as {
	case reflect.TypeFor[resource.Quantity]():
		return "must be a quantity, such as 500m, 8Gi or 1e9"
	case reflect.TypeFor[metav1.Time]():
		return "must be a time, such as 2030-01-31T12:00:00Z"
	}
	mismatch, is := errors.AsType[*json.UnmarshalTypeError](err)
	if !is {
		return err.Error()
	}
	switch mismatch.Type.Kind() {
	case reflect.Int, reflect.Int32, reflect.Int64:
		return fmt.Sprintf("must be a whole number of at most %d bits, without quotes", mismatch.Type.Bits())
	case reflect.Bool:
		return "must be true or false, without quotes"
	case reflect.String:
		return "must be text, in quotes"
	case reflect.Slice:
		return "must be a list"
	case reflect.Map, reflect.Struct:
		return "must be a mapping of names to values"
	default:
		return err.Error()
	}
}
