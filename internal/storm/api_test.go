package storm

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
)

// api is the truth. Each write joins the watch of its kind.
type api struct {
	clock   *time.Time
	objects map[string]metav1.Object // by kind and name
	pods    []*corev1.Pod            // in order of creation
	watches map[string][]events.Event
	// writes counts binds too.
	writes, binds int
}

func newAPI(clock *time.Time) *api {
	return &api{clock: clock, objects: map[string]metav1.Object{}, watches: map[string][]events.Event{}}
}

func kindOf(object metav1.Object) string { return fmt.Sprintf("%T", object) }

// get returns the stored object of a type, or nil. Change only a copy of it.
func get[T metav1.Object](a *api, name string) (stored T) {
	stored, _ = a.objects[kindOf(stored)+name].(T)
	return stored
}

// pod returns nil if the pod has gone, although a namesake may exist.
func (a *api) pod(uid types.UID) *corev1.Pod {
	if at := slices.IndexFunc(a.pods, func(pod *corev1.Pod) bool { return pod.UID == uid }); at >= 0 {
		return a.pods[at]
	}
	return nil
}

func (a *api) put(objects ...metav1.Object) {
	for _, object := range objects {
		a.writes++
		if object.GetUID() == "" {
			object.SetUID(types.UID(fmt.Sprint(object.GetName(), "#", a.writes)))
			object.SetCreationTimestamp(metav1.NewTime(a.clock.Truncate(time.Second)))
		}
		if pod, is := object.(*corev1.Pod); is && a.pod(pod.UID) == nil {
			a.pods = append(a.pods, pod)
		} else if is {
			a.pods[slices.Index(a.pods, a.pod(pod.UID))] = pod
		}
		a.objects[kindOf(object)+object.GetName()] = object
		a.watches[kindOf(object)] = append(a.watches[kindOf(object)], factOf(object))
	}
}

func (a *api) remove(object metav1.Object) {
	a.writes++
	delete(a.objects, kindOf(object)+object.GetName())
	a.pods = slices.DeleteFunc(a.pods, func(pod *corev1.Pod) bool { return pod.UID == object.GetUID() })
	a.watches[kindOf(object)] = append(a.watches[kindOf(object)], &events.Gone{UID: object.GetUID()})
}

func factOf(object metav1.Object) events.Event {
	if fact := watcher.Project(object); fact != nil {
		return fact
	}
	return &events.Gone{UID: object.GetUID()}
}

// list ends the watches, and returns the facts of everything.
func (a *api) list() (facts []events.Event) {
	clear(a.watches)
	for _, key := range slices.Sorted(maps.Keys(a.objects)) {
		facts = append(facts, factOf(a.objects[key]))
	}
	return facts
}
