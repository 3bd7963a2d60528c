package kube_test

import (
	"context"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/shared/kube"
)

func TestIsRefusal(t *testing.T) {
	for _, c := range []struct {
		code    int32
		message string
		want    bool
	}{
		{400, `admission webhook "a.example" denied the request`, true},
		{403, "exceeded quota", true},
		{404, "not found", true},
		{409, "pod is already assigned to a node", true},
		{422, "ValidatingAdmissionPolicy denied request", true},
		{500, `Internal error occurred: failed calling webhook "a.example": context deadline exceeded`, true},
		{500, "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.", true},
		{401, "Unauthorized", false},
		{429, "Too many requests", false},
		{500, "etcdserver: request timed out", false},
		{500, "etcdserver: leader changed", false},
		{500, "rpc error: code = Unavailable desc = error reading from server: EOF", false},
		{500, "Internal error occurred: resource quota evaluation timed out", false},
		{502, "Bad Gateway", false},
		{503, "the server is currently unable to handle the request", false},
		{504, "Timeout: request did not complete within the allotted timeout", false},
	} {
		err := fmt.Errorf("binding: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Code: c.code, Message: c.message}})
		if got := kube.IsRefusal(err); got != c.want {
			t.Errorf("IsRefusal(%d %s) is %v", c.code, c.message, got)
		}
	}
	if kube.IsRefusal(context.DeadlineExceeded) {
		t.Error("no answer counts as a refusal")
	}
}
