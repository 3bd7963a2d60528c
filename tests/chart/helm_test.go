// Package chart_test checks the Helm chart against an API server with no node. tests/node runs its containers.
package chart_test

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

const (
	chart     = "../../deploy/chart"
	namespace = "muster-system"
)

func helm(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	if os.Getenv("HELM") == "" {
		t.Skip("HELM is not set; `make test-chart` builds Helm and sets it")
	}
	return exec.CommandContext(t.Context(), os.Getenv("HELM"), append(args, "--namespace", namespace)...)
}

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	cmd.Stderr = t.Output()
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	return printed
}

// render takes values in the form of --set.
func render(t *testing.T, values string, flags ...string) []*unstructured.Unstructured {
	t.Helper()
	text := output(t, helm(t, append([]string{"template", "muster", chart, "--set", values}, flags...)...))
	objects, err := sandbox.DecodeManifest(bytes.NewReader(text))
	must(t, err)
	return slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool { return object.GetKind() == "" })
}

// field returns nil if the object has none such.
func field[T any](t *testing.T, object *unstructured.Unstructured, path ...string) *T {
	t.Helper()
	content, found, err := unstructured.NestedMap(object.Object, path...)
	must(t, err)
	if !found {
		return nil
	}
	typed := new(T)
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed))
	return typed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
