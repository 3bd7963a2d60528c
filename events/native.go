package events

import "strings"

// NativeGroupSubject is that of a PodGroup of Kubernetes' own API. The watcher lists each subject apart.
const NativeGroupSubject = "muster.watcher.nativepodgroup"

// nativeMark is in no legal name.
const nativeMark = "@scheduling.k8s.io"

// NativeGroupName is what the log calls a PodGroup of Kubernetes' own API, so that a namesake of Volcano's is another gang.
func NativeGroupName(name string) string { return name + nativeMark }

// GroupNameInAPI returns the name of the object behind a PodGroup of the log, and whether its API is Kubernetes' own.
func GroupNameInAPI(logged string) (name string, native bool) {
	return strings.CutSuffix(logged, nativeMark)
}

// IsNativeGroup reports whether the log has this name for a PodGroup of Kubernetes' own API.
func IsNativeGroup(logged string) bool { return strings.HasSuffix(logged, nativeMark) }

// Subject tells the two APIs apart.
func (g *PodGroup) Subject() string {
	if g != nil && IsNativeGroup(g.Name) {
		return NativeGroupSubject
	}
	return "muster.watcher.podgroup"
}
