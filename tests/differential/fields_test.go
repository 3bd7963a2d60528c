package differential_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fields has each value of each object, under a path such as "Pod/job-worker-0 spec.hostname".
type fields map[string]string

var (
	// byChance matches what no two clusters share, and so is compared only for being there.
	byChance = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT[\d:]{8}Z|sim-gpu-\d+|kube-api-access-\w+`)
	// notTheControllers matches what the API server, the scheduler, the kubelet and Kubernetes' Job controller write.
	notTheControllers = regexp.MustCompile(` metadata\.(name|resourceVersion|generation|managedFields|finalizers)\b|^(Job|PodGroup)/\S+ status|^Pod/\S+ status\.(?:[^p]|pod)`)
	// sometimesLost matches what training-operator keeps only in its cache, so that a race decides whether it is written.
	sometimesLost = regexp.MustCompile(`^(Paddle|PyTorch|TF)Job/\S+ status\.(conditions\[Created\]|replicaStatuses\.\w+\.selector)`)
)

func (s *side) fields() fields {
	all := fields{}
	for _, resource := range parts {
		for _, object := range s.list(resource) {
			all.addObject(object, object.Object)
		}
	}
	for _, job := range s.list(jobResources[s.kind]) {
		all.addObject(job, map[string]any{"status": job.Object["status"]})
	}
	return all
}

func (f fields) addObject(object *unstructured.Unstructured, members map[string]any) {
	name := object.GetKind() + "/" + stableName(object)
	f[name] = "exists"
	for key, value := range members {
		f.add(name+" "+key, value)
	}
}

func (f fields) add(path string, value any) {
	if notTheControllers.MatchString(path) {
		return
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			f.add(path+"."+key, member)
		}
	case []any:
		for i, item := range value {
			f.add(fmt.Sprintf("%s[%s]", path, itemKey(item, i)), item)
		}
	default:
		text := byChance.ReplaceAllString(fmt.Sprint(value), "*")
		if strings.HasPrefix(path, "Secret/") && strings.Contains(path, " data.") {
			text = "*"
		}
		f[path] = fmt.Sprintf("%q", text)
	}
}

// itemKey tells the items of a list apart by name where they have one, so that one more does not shift the rest.
func itemKey(item any, index int) string {
	members, _ := item.(map[string]any)
	return byChance.ReplaceAllString(fmt.Sprint(cmp.Or(members["name"], members["type"], any(index))), "*")
}

// meantDifferences match the paths that the manual lists.
type meantDifferences []*regexp.Regexp

// readMeantDifferences takes them from the first column of the manual's table of fields, where * stands for anything.
func readMeantDifferences(t *testing.T) (meant meantDifferences) {
	t.Helper()
	page, err := os.ReadFile("../../docs/job-differences.md")
	must(t, err)
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+/[^`]+)` \\|").FindAllSubmatch(page, -1) {
		meant = append(meant, regexp.MustCompile("^"+strings.ReplaceAll(regexp.QuoteMeta(string(row[1])), `\*`, ".*")+"$"))
	}
	return meant
}

// report has a line for each other difference. An object that one side lacks takes one line.
func (m meantDifferences) report(stock, muster fields) string {
	both := maps.Clone(stock)
	maps.Copy(both, muster)
	var lines strings.Builder
	for _, path := range slices.Sorted(maps.Keys(both)) {
		object, _, isField := strings.Cut(path, " ")
		if stock[path] == muster[path] || (isField && stock[object] != muster[object]) || (stock[path] == "" && sometimesLost.MatchString(path)) ||
			slices.ContainsFunc(m, func(pattern *regexp.Regexp) bool { return pattern.MatchString(path) }) {
			continue
		}
		fmt.Fprintf(&lines, "%s: stock %s, Muster %s\n", path, cmp.Or(stock[path], "none"), cmp.Or(muster[path], "none"))
	}
	return lines.String()
}
