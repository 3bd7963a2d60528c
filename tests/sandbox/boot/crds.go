package boot

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/deploy/crds"
)

// installCRDs returns when discovery lists every kind. The operators and the garbage collector
// consult discovery as they start, and would not watch a kind that came later.
func installCRDs(ctx context.Context, admin *rest.Config) error {
	client, err := clientset.NewForConfig(admin)
	if err != nil {
		return err
	}
	files, err := fs.Glob(crds.Files, "*.yaml")
	if err != nil {
		return err
	}
	kinds := make([]schema.GroupKind, len(files))
	var creating errgroup.Group
	for i, file := range files {
		creating.Go(func() error {
			crd, err := readCRD(file)
			if err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
			kinds[i] = schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
			_, err = client.ApiextensionsV1().CustomResourceDefinitions().Create(ctx, crd, metav1.CreateOptions{})
			return err
		})
	}
	if err := creating.Wait(); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		groups, err := restmapper.GetAPIGroupResources(client.Discovery())
		if err != nil {
			return false, err
		}
		mapper := restmapper.NewDiscoveryRESTMapper(groups)
		return !slices.ContainsFunc(kinds, func(kind schema.GroupKind) bool {
			_, err := mapper.RESTMapping(kind)
			return err != nil
		}), nil
	})
}

func readCRD(file string) (*apiextensionsv1.CustomResourceDefinition, error) {
	text, err := crds.Files.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	return &crd, yaml.UnmarshalStrict(text, &crd)
}
