package oracle

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/dynamic-resource-allocation/resourceslice/tracker"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"

	"github.com/muster-scheduler/muster/shared/kube"
)

// askKubeScheduler runs the filters of kube-scheduler's default profile, with the default feature gates.
func askKubeScheduler(t *testing.T, s *scenario) map[question]verdict {
	t.Helper()
	metrics.Register()
	verdicts := map[question]verdict{}
	// In a bubble, it is known when the informers and their handlers have seen everything, and their polls take no time.
	synctest.Test(t, func(t *testing.T) {
		ctx := klog.NewContext(t.Context(), klog.Logger{})
		profile := startProfile(ctx, s)
		synctest.Wait()
		for _, q := range s.questions() {
			verdicts[q] = filter(ctx, profile, q)
		}
	})
	return verdicts
}

func startProfile(ctx context.Context, s *scenario) framework.Framework {
	var objects []runtime.Object
	for _, o := range s.cluster() {
		objects = append(objects, o)
	}
	client := fake.NewSimpleClientset(objects...)
	factory := informers.NewSharedInformerFactory(client, 0)
	devices := factory.Resource().V1()
	deviceSlices, err := tracker.StartTracker(ctx, tracker.Options{
		EnableDeviceTaintRules: true, EnableConsumableCapacity: true,
		SliceInformer: devices.ResourceSlices(), TaintInformer: devices.DeviceTaintRules(), KubeClient: client,
	})
	must(err)
	context.AfterFunc(ctx, deviceSlices.Stop)
	claims := assumecache.NewAssumeCache(klog.FromContext(ctx), devices.ResourceClaims().Informer(), "ResourceClaim", "", nil)
	config, err := latest.Default()
	must(err)
	// kube-scheduler does not watch pods that have finished.
	snapshot := cache.NewSnapshot(slices.DeleteFunc(slices.Clone(s.bound), kube.IsFinished), s.nodes)
	profile, err := frameworkruntime.NewFramework(ctx, plugins.NewInTreeRegistry(), &config.Profiles[0],
		frameworkruntime.WithClientSet(client),
		frameworkruntime.WithInformerFactory(factory),
		frameworkruntime.WithSnapshotSharedLister(snapshot),
		frameworkruntime.WithSharedDRAManager(dynamicresources.NewDRAManager(ctx, claims, deviceSlices, factory)),
		frameworkruntime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(factory.Storage().V1().CSINodes().Lister())),
		frameworkruntime.WithParallelism(1),
	)
	must(err)
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	return profile
}

func filter(ctx context.Context, profile framework.Framework, q question) verdict {
	state := framework.NewCycleState()
	shortlist, status, _ := profile.RunPreFilterPlugins(ctx, state, q.pod)
	if status.IsSuccess() && !shortlist.AllNodes() && !shortlist.NodeNames.Has(q.node.Name) {
		return "left out before filtering"
	}
	if status.IsSuccess() {
		node, err := profile.SnapshotSharedLister().NodeInfos().Get(q.node.Name)
		must(err)
		status = profile.RunFilterPlugins(ctx, state, q.pod, node)
	}
	if status.IsSuccess() {
		return fits
	}
	// A request for all devices that breaks its own constraint is an error there, and the pod is not bound.
	if !status.IsRejected() && !strings.Contains(status.Message(), "constraint would not be satisfied") {
		must(status.AsError())
	}
	return verdict(fmt.Sprintf("%s: %s.", status.Plugin(), status.Message()))
}
