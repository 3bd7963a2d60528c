package watcher

import (
	"math"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/muster-scheduler/muster/events"
)

// maxExponent is that of a quantity beyond any amount. Kubernetes takes minutes to add or compare one such as 1e999999999.
const maxExponent = 30

// tame brings the times and quantities in what the pointer leads to within range. It writes only to those that are not.
func tame(pointer any) {
	value := reflect.ValueOf(pointer)
	visit, known := tamers.Load(value.Type())
	if !known {
		visit = tamerOf(value.Type(), map[reflect.Type]bool{})
		tamers.Store(value.Type(), visit)
	}
	if visit := visit.(tamer); visit != nil {
		visit(value)
	}
}

// tamer visits only the fields that can lead to a time or a quantity. It is nil for a type that has none.
type tamer func(reflect.Value)

var tamers sync.Map // by type

func tamerOf(t reflect.Type, enclosing map[reflect.Type]bool) tamer {
	switch t {
	case reflect.TypeFor[time.Time]():
		return func(v reflect.Value) {
			if at := v.Addr().Interface().(*time.Time); !events.NearestTime(*at).Equal(*at) {
				*at = events.NearestTime(*at)
			}
		}
	case reflect.TypeFor[resource.Quantity]():
		return func(v reflect.Value) { tameQuantity(v.Addr().Interface().(*resource.Quantity)) }
	case reflect.TypeFor[corev1.ResourceList](): // in every pod, so it is spared the reflection
		return func(v reflect.Value) {
			list := v.Interface().(corev1.ResourceList)
			for name, quantity := range list {
				if tameQuantity(&quantity) {
					list[name] = quantity
				}
			}
		}
	}
	if enclosing[t] {
		return nil
	}
	enclosing[t] = true
	defer delete(enclosing, t)
	switch t.Kind() {
	case reflect.Struct:
		return structTamer(t, enclosing)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if visit := tamerOf(t.Elem(), enclosing); visit != nil {
			return func(v reflect.Value) { tameElements(v, visit) }
		}
	default:
	}
	return nil
}

func structTamer(t reflect.Type, enclosing map[reflect.Type]bool) tamer {
	var indexes []int
	var visits []tamer
	for field := range t.Fields() {
		if !field.IsExported() {
			continue
		}
		if visit := tamerOf(field.Type, enclosing); visit != nil {
			indexes, visits = append(indexes, field.Index[0]), append(visits, visit)
		}
	}
	if len(visits) == 0 {
		return nil
	}
	return func(v reflect.Value) {
		for i, visit := range visits {
			visit(v.Field(indexes[i]))
		}
	}
}

func tameElements(v reflect.Value, visit tamer) {
	switch {
	case v.IsNil():
	case v.Kind() == reflect.Pointer:
		visit(v.Elem())
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			visit(v.Index(i))
		}
	default:
		for key, element := range v.Seq2() {
			copied := reflect.New(element.Type()).Elem()
			copied.Set(element)
			if visit(copied); !reflect.DeepEqual(copied.Interface(), element.Interface()) {
				v.SetMapIndex(key, copied)
			}
		}
	}
}

func tameQuantity(q *resource.Quantity) (changed bool) {
	switch {
	case q.IsZero() && q.Format == resource.DecimalExponent: // 0e999999999
		*q = resource.Quantity{Format: resource.DecimalSI}
	case math.Abs(q.AsApproximateFloat64()) > math.Pow10(maxExponent):
		*q = *resource.NewScaledQuantity(int64(q.Sign()), maxExponent)
		q.Format = resource.DecimalExponent
	default:
		return false
	}
	return true
}
