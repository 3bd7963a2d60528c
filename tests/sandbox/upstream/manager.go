package upstream

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/controller-manager/pkg/informerfactory"
)

const controllerWorkers = 5

// controllerManager is what the controllers of one process share, as in kube-controller-manager.
type controllerManager struct {
	config           *rest.Config
	client           kubernetes.Interface
	metadata         metadata.Interface
	mapper           meta.ResettableRESTMapper
	informers        informers.SharedInformerFactory
	anyInformers     informerfactory.InformerFactory // those, and the metadata of custom resources
	informersStarted chan struct{}

	loops     []func(context.Context)
	readyWhen []func() bool // besides the informers having synced
}

// runManager runs the controllers that the setups add, until the context ends.
func runManager(ctx context.Context, config *rest.Config, ready func(), setups ...func(context.Context, *controllerManager) error) (err error) {
	m := &controllerManager{config: config, informersStarted: make(chan struct{})}
	if m.client, err = kubernetes.NewForConfig(withProtobuf(config)); err != nil {
		return err
	}
	if m.metadata, err = metadata.NewForConfig(config); err != nil {
		return err
	}
	m.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(m.client.Discovery()))
	m.informers = informers.NewSharedInformerFactory(m.client, 0)
	m.anyInformers = informerfactory.NewInformerFactory(m.informers, metadatainformer.NewSharedInformerFactory(m.metadata, 0))
	for _, setup := range setups {
		if err := setup(ctx, m); err != nil {
			return err
		}
	}
	m.anyInformers.Start(ctx.Done())
	close(m.informersStarted)

	var running sync.WaitGroup
	defer running.Wait()
	for _, loop := range m.loops {
		running.Go(func() { loop(ctx) })
	}
	m.informers.WaitForCacheSync(ctx.Done())
	err = wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(m.readyWhen, func(holds func() bool) bool { return !holds() }), nil
	})
	if err == nil {
		ready()
	}
	return err
}

func (m *controllerManager) add(loops ...func(context.Context)) { m.loops = append(m.loops, loops...) }

// pooled is a controller that is told how many workers to run.
type pooled interface {
	Run(ctx context.Context, workers int)
}

func (m *controllerManager) addWorkers(controllers ...pooled) {
	for _, c := range controllers {
		m.add(func(ctx context.Context) { c.Run(ctx, controllerWorkers) })
	}
}

// withProtobuf returns a configuration for built-in kinds only: custom resources have no protobuf form.
func withProtobuf(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	return config
}
