package gangcheck

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/yaml"
)

// Stage is a new namespace in which steps are played. A test that keeps one can do between steps what
// no step can, such as killing the scheduler.
type Stage struct {
	*cluster
	stopKubelet context.CancelFunc
}

// NewStage needs a cluster with no nodes. Its kubelet runs until the context ends or the stage is cleared.
func NewStage(ctx context.Context, kubeconfig string, kubelet Kubelet) (*Stage, error) {
	c, err := connect(ctx, kubeconfig)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	go kubelet.run(ctx, c)
	return &Stage{cluster: c, stopKubelet: stop}, nil
}

// Namespace is where the steps act.
func (s *Stage) Namespace() string { return s.namespace }

// Play takes a YAML list of steps, as in a scenario file.
func (s *Stage) Play(ctx context.Context, text string) error {
	var steps script
	if err := yaml.UnmarshalStrict([]byte(text), &steps); err != nil {
		return err
	}
	return s.play(ctx, steps)
}

func (s *Stage) play(ctx context.Context, written script) error {
	steps, err := written.expand(s.namespace)
	if err != nil {
		return err
	}
	for i, repetitions := range steps {
		for _, st := range repetitions {
			if err := st.run(ctx, s.cluster); err != nil {
				return fmt.Errorf("step %d: %w", i+1, err)
			}
		}
		if st := repetitions[0]; st.Nodes != nil || st.Create != nil {
			time.Sleep(watchLag)
		}
	}
	return nil
}

// Clear removes what the steps made, so that the cluster can take another stage.
func (s *Stage) Clear(ctx context.Context) {
	s.stopKubelet()
	s.clear(ctx)
}
