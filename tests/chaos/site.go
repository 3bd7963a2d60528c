package chaos

import (
	"context"
	"errors"

	"k8s.io/client-go/kubernetes"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/child"
)

// site is a cluster with no scheduler yet, its users, and the checker that watches it.
type site struct {
	cluster  *sandbox.Sandbox
	checker  *checker
	workload *workload
}

// onSite calls play with a context that ends at the first broken promise, and returns that or play's error.
func onSite(ctx context.Context, options sandbox.Options, play func(context.Context, *site) error) (err error) {
	s := &site{}
	// The API server sets the pace, and would spend a quarter of its time on garbage.
	options.Bare, options.Variables = true, []string{"GOGC=400"}
	if s.cluster, err = sandbox.Start(ctx, options); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.cluster.Stop()) }()
	client := kubernetes.NewForConfigOrDie(s.cluster.Config)
	if s.checker, err = newChecker(ctx, client); err != nil {
		return err
	}
	s.workload = newWorkload(s.cluster.Config, s.checker)

	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() { end(s.checker.watch(ctx, client)) }()
	err = play(ctx, s)
	return errors.Join(context.Cause(ctx), err)
}

// start runs one of a binary's commands. Its output goes to the cluster's log file of that name.
func (s *site) start(ctx context.Context, binary, command string, flags ...string) (*child.Process, error) {
	return child.StartLogged(s.cluster.Command(ctx, binary, append([]string{command}, flags...)...), s.cluster.LogFile(command))
}
