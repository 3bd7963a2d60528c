package hostile

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// notUTF8 stands, in a built-in object, for as many bytes that are no text. Protobuf carries those, and JSON does not.
const notUTF8 = "\ufffd"

var (
	int32s = []any{0, 1, 2, 3, -1, 1000, 8193, math.MaxInt32, math.MaxInt32 - 1, math.MinInt32}
	int64s = slices.Concat(int32s, []any{22222222222, 1 << 32, math.MaxInt64, math.MinInt64, math.MaxInt64/1_000_000_000 + 1})

	parsedQuantities = []any{"0", "1", "-1", "1n", "500m", "8Ei", "9223372036854775807", "1e19", "-1e19", "1e99", "0e999999999", "1e999999999", "-1e999999999", strings.Repeat("7", 3000)}
	quantities       = slices.Concat(parsedQuantities, int64s, []any{"1e9.5", "1e-999999999", "1e99999999999999999999", "0." + strings.Repeat("0", 5000) + "1"})

	parsedTimes = []any{"2030-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "9999-12-31T23:59:59-01:00", "0000-01-01T00:00:00+01:00", "0001-01-01T00:00:00Z", "0001-01-01T00:00:01Z"}
	times       = slices.Concat(parsedTimes, []any{"2030-01-01t00:00:00z", "2030-01-01T00:00:60Z", "2030-01-01T00:00:00+99:99"})

	texts = []any{
		"", "a", "b", "c", "/", "a,b;c", "\x00", "a" + notUTF8, "\"\\\n\u2028", "%s%!", "-1", "2147483648", "1e999999999", "true", strings.Repeat("x", 5000),
		"(", "(a{1000}){1000}", ".*", "5 minutes", "2562047h", "-2562047h", "--port=-1", "--master=", "device.attributes['a'].a",
		"device.capacity['gpus'].memory.compareTo(quantity('1e999999999')) < 0",
		"odd", "team", "sub", "runs", "wants", "vc", "mpi", "$vc", "$mpi", "high", "disks", "data", "card", "gpus", "zone", "rack", "worker", "boss", "launcher", "volcano",
		"In", "NotIn", "Exists", "Gt", "NoSchedule", "DoNotSchedule", "ScheduleAnyway", "All", "Always", "ExitCode", "True", "ReadWriteOncePod",
		"Pending", "Running", "Succeeded", "Failed", "Restarting", "Completed", "Aborted", "Suspended", "RestartTask", "RestartPod", "ResumeJob", "*",
	}
	keys = []string{
		"", "a", "a.b[0]", "\x00", notUTF8, "cpu", "memory", "pods", "storage", "nvidia.com/gpu", "requests.cpu", "hugepages-2Mi", "zone", "app", "worker", "Worker", "Launcher", "Master",
		"ssh", "ray", "tensorflow", "scheduling.k8s.io/group-name", "volcano.sh/task-spec", "volcano.sh/task-priority", "volcano.sh/cooldown-time", "volcano.sh/job-version",
		"volcano.sh/task-topology-anti-affinity", "volcano.sh/task-topology-task-order", "volcano.sh/network-topology-highest-tier", "training.kubeflow.org/job-role",
	}
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, from []T) T { return from[d.IntN(len(from))] }

// spoil returns a value with one part of it replaced. It mostly follows the fields that are set, since those are read.
func (d dice) spoil(value any, f *form) any {
	if object, is := value.(map[string]any); is && f.Enum == nil && d.IntN(20) > 0 {
		name, member := d.member(f)
		if set := slices.Sorted(maps.Keys(object)); len(set) > 0 && d.IntN(4) > 0 {
			if chosen := pick(d, set); f.AdditionalProperties != nil {
				name = chosen
			} else if f.Properties[chosen] != nil {
				name, member = chosen, f.Properties[chosen]
			}
		}
		if member != nil {
			object[name] = d.spoil(object[name], member)
		}
		return object
	}
	if list, is := value.([]any); is && len(list) > 0 && d.IntN(10) > 0 {
		i := d.IntN(len(list))
		list[i] = d.spoil(list[i], f.Items)
		return list
	}
	return d.value(f, 4)
}

// member returns no form for an object that has no members.
func (d dice) member(f *form) (string, *form) {
	if len(f.Properties) == 0 {
		return pick(d, keys), f.AdditionalProperties
	}
	name := pick(d, slices.Sorted(maps.Keys(f.Properties)))
	return name, f.Properties[name]
}

func (d dice) value(f *form, depth int) any {
	switch {
	case len(f.Enum) > 0:
		return pick(d, f.Enum)
	case d.IntN(25) == 0:
		return nil
	case f.IntOrString && f.Pattern != "":
		return pick(d, quantities)
	case f.IntOrString:
		return pick(d, slices.Concat(int64s, texts[:8]))
	case f.Type == "boolean":
		return d.IntN(2) == 0
	case f.Type == "array":
		list := []any{}
		for range d.IntN(depth + 1) {
			list = append(list, d.value(f.Items, depth-1))
		}
		return list
	case f.Type == "object":
		object := map[string]any{}
		for range d.IntN(2*depth + 1) {
			if name, member := d.member(f); member != nil {
				object[name] = d.value(member, depth-1)
			}
		}
		return object
	}
	return pick(d, leavesOf(f))
}

func leavesOf(f *form) []any {
	switch {
	case f.Format == builtInQuantity:
		return parsedQuantities
	case f.Format == "built-in-time":
		return parsedTimes
	case f.Format == "date-time":
		return times
	case f.Format == "built-in-int32":
		return int32s
	case f.Type == "integer":
		return int64s
	}
	return texts
}
