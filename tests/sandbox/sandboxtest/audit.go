package sandboxtest

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

// denial is how Kubernetes and NATS tell a service that it lacks a right.
var denial = regexp.MustCompile(`.*(forbidden: User \\*"system:serviceaccount:kube-system:muster-|cannot set (an ownerRef|blockOwnerDeletion)|Permissions Violation).*`)

// ExpectNothingDenied finds a missing right even if the test did not depend on the request.
func ExpectNothingDenied(tb testing.TB, s *sandbox.Sandbox) {
	tb.Helper()
	files, err := filepath.Glob(s.LogFile("*"))
	if err != nil {
		tb.Fatal(err)
	}
	for _, file := range files {
		if log, err := os.ReadFile(file); err != nil {
			tb.Error(err)
		} else if line := denial.Find(log); line != nil {
			tb.Errorf("deploy/chart/rules or shared/natsserver/accounts.go lacks a right; %s says:\n%s", filepath.Base(file), line)
		}
	}
}

// Muster runs a command that must succeed, and returns its output. It also works in a cleanup.
func Muster(tb testing.TB, s *sandbox.Sandbox, args ...string) string {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(tb.Context()), 2*time.Minute)
	defer cancel()
	output, err := s.Command(ctx, "muster", args...).CombinedOutput()
	if err != nil {
		tb.Errorf("muster %v: %v\n%s", args, err, output)
	}
	return string(output)
}
