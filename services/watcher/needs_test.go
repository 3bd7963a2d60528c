package watcher_test

import (
	"strings"
	"testing"
)

func TestClaimOfKubernetes130IsUnsupported(t *testing.T) {
	for claim, old := range map[string]bool{"{name: a}": true, "{name: a, resourceClaimName: b}": false, "{name: a, resourceClaimTemplateName: b}": false} {
		if got := project(t, "resourceClaims: ["+claim+"]").Needs.Unsupported; strings.Contains(got, "1.30") != old {
			t.Errorf("%s is unsupported as %q", claim, got)
		}
	}
}
