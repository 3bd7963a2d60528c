package kube

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Runs reports whether a container's image or command has one of the names, whatever its registry, tag or directory.
func Runs(container *corev1.Container, programs ...string) bool {
	image, _, _ := strings.Cut(container.Image, "@")
	image, _, _ = strings.Cut(path.Base(image), ":")
	return slices.Contains(programs, image) || (len(container.Command) > 0 && slices.Contains(programs, path.Base(container.Command[0])))
}
