package plan

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
)

// maxManifestBytes is ten times what the API server takes in one request.
const maxManifestBytes = 32 << 20

// YAML ends a line at a bare CR too, but the decoder looks for the next document only after LF.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read returns the objects of a manifest: YAML or JSON, one document, several or a List, in UTF-8 or UTF-16.
func Read(in io.Reader) (objects []*unstructured.Unstructured, err error) {
	limited := &io.LimitedReader{R: in, N: maxManifestBytes}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if limited.N == 0 {
		return nil, fmt.Errorf("a manifest may have at most %d MiB", maxManifestBytes>>20)
	} else if err != nil {
		return nil, err
	}
	documents := yaml.NewYAMLOrJSONDecoder(strings.NewReader(lineEnds.Replace(string(text))), 4096)
	for number := 1; ; number++ {
		var document runtime.RawExtension
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err == nil && len(document.Raw) > 0: // one with only comments is empty
			objects, err = appendObjects(objects, document.Raw)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func appendObjects(objects []*unstructured.Unstructured, document []byte) ([]*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(document, &object.Object); err != nil {
		return nil, errors.New("it is no Kubernetes object, but a list or a bare value")
	}
	add := func(item runtime.Object) error {
		object := item.(*unstructured.Unstructured)
		if object.GetName() == "" && object.GetGenerateName() != "" {
			object.SetName(object.GetGenerateName() + "new")
		}
		if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
			return errors.New("an object needs an apiVersion, a kind and a metadata.name")
		}
		// What was saved from a cluster is planned as if it were new.
		if object.GetKind() != "Node" {
			delete(object.Object, "status")
		}
		objects = append(objects, object)
		return nil
	}
	var err error
	if object.IsList() {
		err = object.EachListItem(add)
	} else {
		err = add(object)
	}
	return objects, err
}

var knownTypes = sync.OnceValue(func() *runtime.Scheme {
	known := runtime.NewScheme()
	utilruntime.Must(errors.Join(scheme.AddToScheme(known), scheduling.AddToScheme(known), topology.AddToScheme(known)))
	return known
})

func typed(object *unstructured.Unstructured, like runtime.Object) (metav1.Object, error) {
	return decode(object, reflect.TypeOf(like).Elem(), nil)
}

// decode refuses unknown fields, as kubectl does: a misspelt request would otherwise seem to fit anywhere.
// The unread names may appear in the types of this package, which have only a part of their fields.
func decode(object *unstructured.Unstructured, as reflect.Type, unread []string) (metav1.Object, error) {
	document, decoded := events.JSON(object.Object), reflect.New(as).Interface().(metav1.Object)
	if faults, _ := blame.Decode(document, reflect.New(as).Interface()); len(faults) > 0 {
		return nil, faults[0]
	}
	unknown, err := strictjson.UnmarshalStrict(document, decoded)
	unknown = slices.DeleteFunc(unknown, func(err error) bool {
		var field strictjson.FieldError
		if !errors.As(err, &field) {
			return false
		}
		path := strings.Split(field.FieldPath(), ".")
		return slices.Contains(unread, path[len(path)-1]) && isPartial(as, path[:len(path)-1])
	})
	return decoded, errors.Join(append(unknown, err)...)
}

// isPartial reports whether a path of JSON names leads to a struct of this package.
func isPartial(from reflect.Type, path []string) bool {
	for from.Kind() == reflect.Pointer || from.Kind() == reflect.Slice {
		from = from.Elem()
	}
	if own := from.Kind() == reflect.Struct && (from.Name() == "" || from.PkgPath() == reflect.TypeFor[Plan]().PkgPath()); !own || len(path) == 0 {
		return own
	}
	step, _, _ := strings.Cut(path[0], "[")
	return slices.ContainsFunc(reflect.VisibleFields(from), func(field reflect.StructField) bool {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return name == step && isPartial(field.Type, path[1:])
	})
}
