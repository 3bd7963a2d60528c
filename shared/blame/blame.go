// Package blame finds the value that keeps a JSON document from being decoded, such as a
// duration of "5 minutes" or a count in quotes. Decoders mostly do not say where it is.
package blame

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/muster-scheduler/muster/events"
)

// Field returns nil if the document can be decoded. It calls decode with parts of the document, each in its place.
func Field(document []byte, decode func([]byte) error) *field.Error {
	return narrow(nil, document, decode)
}

// narrow tries each member of a value alone.
func narrow(path *field.Path, value json.RawMessage, decode func([]byte) error) *field.Error {
	err := decode(value)
	if err == nil {
		return nil
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) == nil && decode([]byte("{}")) == nil {
		for _, name := range slices.Sorted(maps.Keys(members)) {
			alone := func(member []byte) error { return decode(events.JSON(map[string]json.RawMessage{name: member})) }
			if fault := narrow(path.Child(name), members[name], alone); fault != nil {
				return fault
			}
		}
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil && decode([]byte("[]")) == nil {
		alone := func(item []byte) error { return decode(events.JSON([]json.RawMessage{item})) }
		for i, item := range items {
			if fault := narrow(path.Index(i), item, alone); fault != nil {
				return fault
			}
		}
	}
	return field.Invalid(path, value, describe(err))
}

// describe says in the terms of a manifest what a decoder says in those of Go.
func describe(err error) string {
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
