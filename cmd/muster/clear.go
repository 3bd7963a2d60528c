package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/suspect"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/reason"
)

func clearFaultsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: suspect.ClearCommand + " NODE...", Short: "Have the past faults of mended nodes forgotten", Args: cobra.MinimumNArgs(1),
		Long: "Have the past faults of nodes forgotten, so that they get pods like any other. A node whose symptom lasts stays avoided.\n\n" +
			"This sets the annotation " + events.ClearAnnotation + " to a new value, and needs the right to patch nodes.",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cluster := newClusterFlags(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		config, err := cluster.load()
		if err != nil {
			return err
		}
		clients, err := kube.NewClients(config)
		if err != nil {
			return err
		}
		var failures []error
		for _, name := range names {
			answer, err := clearFaults(command.Context(), clients.CoreV1().Nodes(), name)
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), screen.Clean(answer))
			}
			if failures = append(failures, err); err != nil && !errors.Is(err, errNoNode) {
				break // the others would fare no better
			}
		}
		return errors.Join(failures...)
	}
	return command
}

var errNoNode = errors.New("there is no node")

func clearFaults(ctx context.Context, nodes corev1client.NodeInterface, name string) (answer string, err error) {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, events.ClearAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
	node, err := nodes.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "", fmt.Errorf("%w %q", errNoNode, name)
	case apierrors.IsForbidden(err):
		return "", fmt.Errorf("clearing a node takes the right to patch it: %w", err)
	case err != nil:
		return "", err
	}
	answer = "Cleared the past faults of " + name + "."
	fact, bad := watcher.Project(node).(*events.Node), events.DefaultSettings().BadConditions
	if fact.Unreachable {
		return answer + " It is still unreachable, and is avoided while that lasts.", nil
	}
	if at := slices.IndexFunc(fact.Conditions, func(condition string) bool { return slices.Contains(bad, condition) }); at >= 0 {
		symptom := reason.Symptom(&events.Symptom{Fault: events.BadCondition, Name: fact.Conditions[at]})
		return answer + " It still " + symptom + ", and is avoided while that lasts, unless --bad-conditions leaves that out.", nil
	}
	return answer + ` "muster status" shows whether a symptom remains.`, nil
}
