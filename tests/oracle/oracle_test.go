// Package oracle checks Muster's verdict on each node against that of kube-scheduler's own plugins, on random clusters.
package oracle

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first cluster")
	clusters  = flag.Uint64("clusters", defaultClusters, "how many clusters each test draws")
	show      = flag.Bool("show", false, "print each cluster on which the verdicts differ")
)

const defaultClusters = 300

func TestPodRulesAgree(t *testing.T) {
	compare(t, drawPodRules,
		"NodeUnschedulable",
		"NodeAffinity: node(s) didn't match Pod's node affinity/selector",
		"TaintToleration",
		"NodePorts",
		"NodeResourcesFit: Too many pods",
		"NodeResourcesFit: Insufficient cpu",
		"NodeResourcesFit: Insufficient memory",
		"NodeResourcesFit: Insufficient ephemeral-storage",
		"NodeResourcesFit: Insufficient nvidia.com/gpu",
		"InterPodAffinity: node(s) didn't match pod affinity rules",
		"InterPodAffinity: node(s) didn't match pod anti-affinity rules",
		"InterPodAffinity: node(s) didn't satisfy existing pods anti-affinity rules",
		"PodTopologySpread: node(s) didn't match pod topology spread constraints.",
		"PodTopologySpread: node(s) didn't match pod topology spread constraints (missing required label)",
		"NodeDeclaredFeatures",
	)
}

func TestVolumeRulesAgree(t *testing.T) {
	compare(t, drawVolumes,
		"VolumeBinding: node(s) didn't match PersistentVolume's node affinity",
		"VolumeBinding: node(s) didn't find available persistent volumes to bind",
		"VolumeBinding: node(s) did not have enough free storage",
		"VolumeBinding: pod has unbound immediate PersistentVolumeClaims",
		"VolumeZone",
		"VolumeRestrictions: node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod",
		"NodeVolumeLimits: node(s) exceed max volume count",
		"CSI driver is not installed",
		"is being deleted",
		"was not created for pod",
	)
}

func TestDeviceRulesAgree(t *testing.T) {
	compare(t, drawDevices,
		"DynamicResources: cannot allocate all claims",
		"DynamicResources: resourceclaim not available on the node",
		"is being deleted",
	)
}

// compare puts every candidate to both schedulers on every node. So that agreement
// means something, each of the wanted refusals must be part of some verdict.
func compare(t *testing.T, draw func(dice) *scenario, wantRefusals ...string) {
	t.Helper()
	t.Parallel()
	seen, compared := map[verdict]int{}, 0
	for seed := *firstSeed; seed < *firstSeed+*clusters; seed++ {
		s := draw(newDice(seed))
		theirs, ours, agreed := askKubeScheduler(t, s), askMuster(s), true
		for _, q := range s.questions() {
			seen[theirs[q]]++
			compared++
			if (theirs[q] == fits) != (ours[q] == fits) {
				agreed = false
				t.Errorf("-seed %d -clusters 1: %s on %s\nkube-scheduler: %s\nMuster: %s", seed, q.pod.Name, q.node.Name, theirs[q], ours[q])
			}
		}
		if !agreed && *show {
			text, err := yaml.Marshal(slices.Concat(s.cluster(), objectsOf(s.candidates)))
			must(err)
			t.Logf("%s", text)
		}
	}
	t.Logf("%d verdicts, of which %d fit", compared, seen[fits])
	for _, want := range append(wantRefusals, string(fits)) {
		count := 0
		for v := range seen {
			if strings.Contains(string(v), want) {
				count += seen[v]
			}
		}
		t.Logf("%6d %s", count, want)
		if count == 0 && *clusters >= defaultClusters {
			t.Errorf("no verdict was %q; there were %q", want, slices.Sorted(maps.Keys(seen)))
		}
	}
}
