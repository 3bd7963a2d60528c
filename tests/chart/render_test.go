package chart_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/muster-scheduler/muster/deploy/chart/rules"
	"github.com/muster-scheduler/muster/shared/credentials"
)

// variants are values that together take every branch of the templates.
var variants = map[string]string{
	"default":  "",
	"shadow":   "shadow=true,evict=true,schedulerNames={batch}",
	"external": "nats.external.url=tls://nats.example:4222?certificates=/credentials,installCRDs=false,networkPolicy.enabled=false",
	"small":    "nats.replicas=1,services.defaults.replicas=1,runKinds={MPIJob,TFJob}",
	"host":     "webhooks.hostNetwork=true,assignedUserIDs=true,flowControl=false,pytorchInitImage=mirror.example/busybox:1,nats.priorityClassName=disk",
	"everything": "nats.replicas=5,nats.storage.persistent=true,nats.storage.className=fast,topologyLabels={example.com/block,rack}," +
		"schedulerNames={batch,gpu.example},holdAfter=1m,minRunTime=90s,releaseBrokenAfter=1h,replaceAfter=1m,badConditions={KernelDeadlock,example.com/GPU},image.pullSecrets={registry},nodeSelector.pool=system,tolerations[0].operator=Exists," +
		"priorityClassName=system-cluster-critical,podAnnotations.team=ml,services.watcher.extraArgs={--checkpoint-kib=1024}," +
		"services.allocator.env[0].name=GOGC,services.allocator.env[0].value=off,networkPolicy.webhooksFrom[0].ipBlock.cidr=192.0.2.0/24," +
		"networkPolicy.extraEgress[0].ports[0].port=4318,monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.dashboard=true,monitoring.labels.release=prometheus",
}

// Argo CD renders a chart again and again, applies every CRD in it, and prunes what is gone.
func TestNothingDrifts(t *testing.T) {
	t.Parallel()
	for name, values := range variants {
		objects := render(t, values)
		if !equality.Semantic.DeepEqual(objects, render(t, values)) {
			t.Errorf("%s: two renderings differ", name)
		}
		for _, object := range objects {
			filled := object.Object["data"] != nil || object.Object["stringData"] != nil
			if kind := object.GetKind(); kind == "CustomResourceDefinition" || kind == "Secret" && filled || strings.HasSuffix(kind, "WebhookConfiguration") {
				t.Errorf("%s: the chart states the %s %s", name, kind, object.GetName())
			}
		}
	}
}

func rolesIn(t *testing.T, values string) map[string]rules.Rules {
	t.Helper()
	roles := map[string]rules.Rules{}
	for _, object := range render(t, values) {
		granted := roles[object.GetName()]
		switch object.GetKind() {
		case "ClusterRole":
			granted.Cluster = field[rbacv1.ClusterRole](t, object).Rules
		case "Role":
			granted.Namespace = field[rbacv1.Role](t, object).Rules
		default:
			continue
		}
		roles[object.GetName()] = granted
	}
	return roles
}

func TestServicesHaveTheRightsThatAreTested(t *testing.T) {
	t.Parallel()
	roles := rolesIn(t, "")
	for service := range credentials.Writers {
		want, err := rules.OfService(service)
		must(t, err)
		if got := roles["muster-"+service]; !equality.Semantic.DeepEqual(got, want) {
			t.Errorf("%s has the rules\n%v\nand in the sandbox\n%v", service, got, want)
		}
	}
}

func TestShadowCanOnlyRead(t *testing.T) {
	t.Parallel()
	roles := rolesIn(t, variants["shadow"])
	if len(roles) != 1 {
		t.Errorf("shadow mode has the roles %v", slices.Sorted(maps.Keys(roles)))
	}
	for _, rule := range slices.Concat(roles["muster-shadow"].Cluster, roles["muster-shadow"].Namespace) {
		if !slices.Equal(rule.Verbs, []string{"list", "watch"}) {
			t.Errorf("the shadow may %v %v", rule.Verbs, rule.Resources)
		}
	}
}

func TestBadConditionsReplaceTheDefault(t *testing.T) {
	t.Parallel()
	for value, want := range map[string][]string{
		`null`:                                  nil,
		`[]`:                                    {"--bad-conditions="},
		`["KernelDeadlock", "example.com/GPU"]`: {"--bad-conditions=KernelDeadlock,example.com/GPU"},
	} {
		text := output(t, helm(t, "template", "muster", chart, "--set-json", "badConditions="+value))
		if got := slices.Compact(regexp.MustCompile(`--bad-conditions\S*`).FindAllString(string(text), -1)); !slices.Equal(got, want) {
			t.Errorf("badConditions: %s gives the flags %q, want %q", value, got, want)
		}
	}
}

func TestBadValuesAreNamed(t *testing.T) {
	t.Parallel()
	for values, word := range map[string]string{
		"webhooks.port=443":                             "/webhooks/port",
		"webhooks.port=8080":                            "metrics",
		"webhooks.port=10250,webhooks.hostNetwork=true": "10248 to 10259",
		"evcit=true":                                    "evcit",
		"nats.replicas=2":                               "/nats/replicas",
		"holdAfter=soon":                                "/holdAfter",
		"runKinds={RayJob}":                             "/runKinds",
		"services.scheduler.replicas=1":                 "scheduler",
		"nats.external.url=nats.example":                "/nats/external/url",
	} {
		if printed, err := helm(t, "template", chart, "--set", values).CombinedOutput(); err == nil || !strings.Contains(string(printed), word) {
			t.Errorf("--set %s ended with %v, want a refusal that names %s:\n%.500s", values, err, word, printed)
		}
	}
}

func TestMonitoringAsksForDocumentedMetrics(t *testing.T) {
	t.Parallel()
	metricsIn := func(file string) []string {
		text, err := os.ReadFile(file)
		must(t, err)
		return regexp.MustCompile(`muster_[a-z_]+`).FindAllString(strings.ReplaceAll(string(text), "_bucket", ""), -1)
	}
	documented := metricsIn("../../docs/monitoring.md")
	for _, metric := range slices.Concat(metricsIn(chart+"/monitoring/alerts.yaml"), metricsIn(chart+"/monitoring/dashboard.json")) {
		if !slices.Contains(documented, metric) {
			t.Errorf("docs/monitoring.md has no %s", metric)
		}
	}
}
