package hostile

import (
	"io/fs"
	"maps"
	"math"
	"reflect"
	"strings"
	"sync"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/deploy/crds"
)

// form is the part of an OpenAPI schema that says which values there are. Bounds, patterns and
// required fields are left out, since the CRDs of other versions of Volcano and Kubeflow lack them.
type form struct {
	Type, Format, Pattern string
	Enum                  []any
	Properties            map[string]*form
	AdditionalProperties  *form
	Items                 *form
	IntOrString           bool `json:"x-kubernetes-int-or-string"`
}

// builtInQuantity is the format of a quantity that the API server has parsed itself.
const builtInQuantity = "quantity"

var customForms = sync.OnceValue(func() map[schema.GroupVersionKind]*form {
	forms := map[schema.GroupVersionKind]*form{}
	files, err := fs.Glob(crds.Files, "*.yaml")
	utilruntime.Must(err)
	for _, file := range files {
		var crd struct {
			Spec struct {
				Group    string
				Names    struct{ Kind string }
				Versions []struct {
					Name   string
					Schema struct{ OpenAPIV3Schema *form }
				}
			}
		}
		text, err := crds.Files.ReadFile(file)
		utilruntime.Must(err)
		utilruntime.Must(yaml.Unmarshal(text, &crd))
		for _, version := range crd.Spec.Versions {
			forms[schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}] = withMetadata(version.Schema.OpenAPIV3Schema)
		}
	}
	return forms
})

var builtInForms sync.Map

func formOfKind(kind schema.GroupVersionKind) *form {
	if custom := customForms()[kind]; custom != nil {
		return custom
	}
	known, cached := builtInForms.Load(kind)
	if !cached {
		known = withMetadata(formOf(builtInType(kind)))
		builtInForms.Store(kind, known)
	}
	return known.(*form)
}

// builtInType is that of the metadata alone for a CRD, as the watcher reads it.
func builtInType(kind schema.GroupVersionKind) reflect.Type {
	if t, known := scheme.Scheme.AllKnownTypes()[kind]; known {
		return t
	}
	return reflect.TypeFor[metav1.PartialObjectMetadata]()
}

// withMetadata leaves an object its identity.
func withMetadata(f *form) *form {
	delete(f.Properties, "apiVersion")
	delete(f.Properties, "kind")
	f.Properties["metadata"] = formOf(reflect.TypeFor[struct {
		Labels            map[string]string       `json:"labels"`
		Annotations       map[string]string       `json:"annotations"`
		OwnerReferences   []metav1.OwnerReference `json:"ownerReferences"`
		DeletionTimestamp metav1.Time             `json:"deletionTimestamp"`
	}]())
	return f
}

func formOf(t reflect.Type) *form {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return &form{Type: "string", Format: builtInQuantity}
	case reflect.TypeFor[metav1.Time]():
		return &form{Type: "string", Format: "built-in-time"}
	case reflect.TypeFor[resourceapi.DeviceAttribute](): // the API server admits only one value, and only a valid version
		return &form{Enum: []any{map[string]any{"int": math.MinInt64}, map[string]any{"string": notUTF8}, map[string]any{"version": "1.2.3"}}}
	case reflect.TypeFor[intstr.IntOrString]():
		return &form{Type: "string"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return formOf(t.Elem())
	case reflect.Slice:
		return &form{Type: "array", Items: formOf(t.Elem())}
	case reflect.Map:
		return &form{Type: "object", AdditionalProperties: formOf(t.Elem())}
	case reflect.Struct:
		f := &form{Type: "object", Properties: map[string]*form{}}
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Anonymous && name == "" {
				maps.Copy(f.Properties, formOf(field.Type).Properties)
			} else if name != "" && name != "-" {
				f.Properties[name] = formOf(field.Type)
			}
		}
		return f
	case reflect.Bool:
		return &form{Type: "boolean"}
	case reflect.Int32, reflect.Int64:
		return &form{Type: "integer", Format: "built-in-" + t.Kind().String()}
	default:
		return &form{Type: "string"}
	}
}
