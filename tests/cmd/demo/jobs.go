package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/deploy/examples"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

const pollInterval = 50 * time.Millisecond

// job is one example. Its PodGroup's name begins with its own.
type job struct {
	file, kind, name, about string
	// pods is how many it starts with, which leaves out a gated launcher.
	pods   int
	colour screen.Colour
}

var jobs = []*job{
	{"mpijob.yaml", "MPIJob", "allreduce", "4 workers, and a launcher that waits for them", 4, screen.Cyan},
	{"paddlejob.yaml", "PaddleJob", "resnet", "2 workers, which get no pods until they are admitted", 2, magenta},
	{"role-minimums.yaml", "PodGroup", "recommender", "needs its server and 2 of its 3 workers at once", 4, screen.Yellow},
	{"volcano-job.yaml", "Job", "wide-deep", "a Volcano Job: 2 servers apart, and 4 workers beside them", 6, screen.Green},
}

// runJobs returns when every job has finished.
func runJobs(ctx context.Context, s *sandbox.Sandbox) error {
	kube, err := s.Client()
	if err != nil {
		return err
	}
	line := timeline{began: time.Now()}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(narrate(ctx, s.NATSURL, line)) }()

	var running errgroup.Group
	for _, j := range jobs {
		running.Go(func() error {
			if err := j.run(ctx, kube, line); err != nil {
				stop(fmt.Errorf("%s %s: %w", j.kind, j.name, err))
			}
			return context.Cause(ctx)
		})
	}
	return running.Wait()
}

func (j *job) run(ctx context.Context, kube client.Client, line timeline) error {
	objects, err := sandbox.ReadManifest(examples.Files, j.file)
	if err != nil {
		return err
	}
	line.print(j, "submitted", j.about)
	for _, object := range objects {
		if err := kube.Create(ctx, object); err != nil {
			return err
		}
	}
	return j.awaitEnd(ctx, kube, objects[0], line)
}

// outcome is the part of a job, or of a PodGroup, that tells how it ended.
type outcome struct {
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		Succeeded  int                `json:"succeeded"`
		State      batch.JobState     `json:"state"`
	} `json:"status"`
}

func (j *job) awaitEnd(ctx context.Context, kube client.Client, head *unstructured.Unstructured, line timeline) error {
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		if err := kube.Get(ctx, client.ObjectKeyFromObject(head), head); err != nil {
			return false, err
		}
		var now outcome
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(head.Object, &now); err != nil {
			return false, err
		}
		if meta.IsStatusConditionTrue(now.Status.Conditions, "Failed") {
			return false, fmt.Errorf("it failed: %s", meta.FindStatusCondition(now.Status.Conditions, "Failed").Message)
		}
		if now.Status.State.Phase == batch.Failed {
			return false, errors.New(now.Status.State.Message)
		}
		done := now.Status.Succeeded == j.pods || now.Status.State.Phase == batch.Completed || meta.IsStatusConditionTrue(now.Status.Conditions, "Succeeded")
		if done {
			line.print(j, "finished", "succeeded")
		}
		return done, nil
	})
}
