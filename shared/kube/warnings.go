package kube

import (
	"context"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// warnings logs the API server's warnings. That a beta API will be deprecated comes with every answer, and is logged once.
type warnings struct{ deprecations sync.Map }

func (w *warnings) HandleWarningHeaderWithContext(ctx context.Context, code int, agent, text string) {
	if strings.HasPrefix(text, "scheduling.k8s.io/") && strings.Contains(text, " is deprecated") {
		if _, logged := w.deprecations.LoadOrStore(text, nil); logged {
			return
		}
	}
	rest.WarningLogger{}.HandleWarningHeaderWithContext(ctx, code, agent, text)
}
