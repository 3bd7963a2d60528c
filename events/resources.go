package events

import (
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unique"

	"github.com/cespare/xxhash/v2"
	"github.com/goccy/go-json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Resources lists amounts in order of name. In JSON it is an object: {"cpu": 500, "memory": 1048576}.
// Its methods never change it, so copies may share it.
type Resources []Amount

// Amount is so much of one resource: CPU in millicores, all others in whole units.
type Amount struct {
	Name  corev1.ResourceName
	Value int64
}

// ResourcesOf converts a list, rounding up as Kubernetes does. Amounts are kept between 0 and limit.
func ResourcesOf(list corev1.ResourceList, limit int64) Resources {
	converted := make(Resources, 0, len(list))
	for name, quantity := range list {
		scale := scaleOf(name)
		value := limit
		if quantity.Cmp(*resource.NewScaledQuantity(limit, scale)) < 0 {
			value = max(0, quantity.ScaledValue(scale))
		}
		converted = append(converted, Amount{name, value})
	}
	slices.SortFunc(converted, byName)
	return converted
}

func scaleOf(name corev1.ResourceName) resource.Scale {
	if name == corev1.ResourceCPU || name == corev1.ResourceRequestsCPU || name == corev1.ResourceLimitsCPU {
		return resource.Milli
	}
	return 0
}

func byName(a, b Amount) int { return strings.Compare(string(a.Name), string(b.Name)) }

// Quantity returns the amount as Kubernetes writes it.
func (a Amount) Quantity() *resource.Quantity {
	// A ResourceQuota's names have prefixes.
	name := corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(a.Name), corev1.DefaultResourceRequestsPrefix), "limits."))
	isBytes := name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage ||
		strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
	if isBytes && a.Value%1024 == 0 {
		return resource.NewQuantity(a.Value, resource.BinarySI)
	}
	return resource.NewScaledQuantity(a.Value, scaleOf(a.Name))
}

// List is the inverse of ResourcesOf.
func (r Resources) List() corev1.ResourceList {
	list := make(corev1.ResourceList, len(r))
	for _, amount := range r {
		list[amount.Name] = *amount.Quantity()
	}
	return list
}

// Get returns the amount of a resource, or 0.
func (r Resources) Get(name corev1.ResourceName) int64 {
	value, _ := r.Lookup(name)
	return value
}

// Lookup tells an amount of 0 from a resource that is not listed.
func (r Resources) Lookup(name corev1.ResourceName) (value int64, listed bool) {
	for _, amount := range r {
		if amount.Name == name {
			return amount.Value, true
		}
	}
	return 0, false
}

// Extended returns the amounts of extended resources, such as GPUs.
func (r Resources) Extended() (some Resources) {
	for _, amount := range r {
		if strings.Contains(string(amount.Name), "/") {
			some = append(some, amount)
		}
	}
	return some
}

// Covers reports whether there is at least as much of each resource as the other lists.
func (r Resources) Covers(other Resources) bool {
	return !slices.ContainsFunc(other, func(amount Amount) bool { return amount.Value > r.Get(amount.Name) })
}

// Plus returns r + times × other, without the amounts that come to zero.
func (r Resources) Plus(other Resources, times int) Resources {
	sum := make(Resources, 0, max(len(r), len(other)))
	for len(r)+len(other) > 0 {
		var next Amount
		if len(other) == 0 || (len(r) > 0 && r[0].Name <= other[0].Name) {
			next, r = r[0], r[1:]
		} else {
			next.Name = other[0].Name
		}
		if len(other) > 0 && other[0].Name == next.Name {
			next.Value += int64(times) * other[0].Value
			other = other[1:]
		}
		if next.Value != 0 {
			sum = append(sum, next)
		}
	}
	return sum
}

// MarshalJSON implements json.Marshaler.
func (r Resources) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 128), '{')
	for i, amount := range r {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(append(append(text, JSON(amount.Name)...), ':'), amount.Value, 10)
	}
	return append(text, '}'), nil
}

// recent holds lists that were decoded lately, by the hash of their text. Most pods ask for what others did, and so share theirs.
var recent [1 << 13]atomic.Pointer[decodedResources]

type decodedResources struct {
	text      string
	resources Resources
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Resources) UnmarshalJSON(data []byte) error {
	slot := &recent[xxhash.Sum64(data)%uint64(len(recent))]
	if known := slot.Load(); known != nil && known.text == string(data) {
		*r = known.resources
		return nil
	}
	var values map[corev1.ResourceName]int64
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*r = make(Resources, 0, len(values))
	for name, value := range values {
		// A few names recur in every pod, so they are stored once.
		*r = append(*r, Amount{unique.Make(name).Value(), value})
	}
	slices.SortFunc(*r, byName)
	slot.Store(&decodedResources{string(data), *r})
	return nil
}
