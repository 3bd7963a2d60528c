package crds

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"
)

// installedLabel marks a definition that was absent until Muster came, so that no operator can have owned its kind.
const installedLabel = "muster.sh/installed"

// servedTimeout is far above the second or so that the API server needs for a new definition.
const servedTimeout = 2 * time.Minute

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Install creates the definitions that the cluster lacks, and returns their names once discovery lists them.
func Install(ctx context.Context, config *rest.Config) (names []string, err error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	files, err := fs.Glob(Files, "*.yaml")
	if err != nil {
		return nil, err
	}
	created := make([]string, len(files))
	var creating errgroup.Group
	for i, file := range files {
		creating.Go(func() (err error) {
			if created[i], err = create(ctx, client.Resource(definitions), file); err != nil {
				return fmt.Errorf("installing %s: %w", file, err)
			}
			return nil
		})
	}
	err = creating.Wait()
	names = slices.DeleteFunc(created, func(name string) bool { return name == "" })
	if err != nil {
		return names, err
	}
	return names, awaitServed(ctx, config, names)
}

// create returns no name if the cluster has the definition.
func create(ctx context.Context, client dynamic.ResourceInterface, file string) (name string, err error) {
	text, err := Files.ReadFile(file)
	if err != nil {
		return "", err
	}
	var definition unstructured.Unstructured
	if err := yaml.Unmarshal(text, &definition); err != nil {
		return "", err
	}
	definition.SetLabels(map[string]string{installedLabel: "true"})
	_, err = client.Create(ctx, &definition, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return definition.GetName(), nil
}

func awaitServed(ctx context.Context, config *rest.Config, names []string) error {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, servedTimeout, true, func(context.Context) (bool, error) {
		groups, err := restmapper.GetAPIGroupResources(client)
		if err != nil {
			return false, err
		}
		mapper := restmapper.NewDiscoveryRESTMapper(groups)
		return !slices.ContainsFunc(names, func(name string) bool {
			_, err := mapper.KindsFor(schema.ParseGroupResource(name).WithVersion(""))
			return err != nil
		}), nil
	})
}

// Installed returns the names of the definitions that [Install] created, such as "mpijobs.kubeflow.org".
func Installed(ctx context.Context, client metadata.Interface) (names []string, err error) {
	list, err := client.Resource(definitions).List(ctx, metav1.ListOptions{LabelSelector: installedLabel + "=true"})
	if err != nil {
		return nil, fmt.Errorf("finding the CRDs that Muster installed: %w", err)
	}
	for _, definition := range list.Items {
		names = append(names, definition.Name)
	}
	return names, nil
}
