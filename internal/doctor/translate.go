package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster-scheduler/muster/events"
)

// Translation is what a Conf becomes in Muster.
type Translation struct {
	Findings  []Finding
	Evict     bool
	HoldAfter time.Duration // zero leaves Muster's default
	// SchedulerNames come from the flags of a scheduler that runs, since a Conf has none.
	SchedulerNames []string
}

// equal is what takes the place of one of Volcano's actions or plugins.
type equal struct {
	level Level
	text  string
}

func builtIn(text string) equal { return equal{OK, text} }
func noEqual(text string) equal { return equal{Warning, "No equal. " + text} }

var actionEquals = map[string]equal{
	"enqueue":     builtIn("Always on: groups are admitted by their queue's quota."),
	"allocate":    builtIn("Always on."),
	"backfill":    builtIn("Always on: pods with no requests are placed like any others."),
	"preempt":     builtIn("Eviction, by priority inside a queue."),
	"gangpreempt": builtIn("Eviction, by priority inside a queue."),
	"reclaim":     builtIn("Eviction, between queues."),
	"gangreclaim": builtIn("Eviction, between queues."),
	"shuffle":     noEqual("Running pods are never moved to even out the nodes."),
}

var pluginEquals = map[string]equal{
	"gang":                   builtIn("Always on."),
	"priority":               builtIn("Always on."),
	"predicates":             builtIn("Always on, by kube-scheduler's rules."),
	"conformance":            builtIn("Always on: system-critical pods are never evicted."),
	"pdb":                    builtIn("Always on: evictions honour disruption budgets."),
	"task-topology":          builtIn("Always on."),
	"network-topology-aware": builtIn("Always on, from HyperNodes or from topologyLabels."),
	"binpack":                builtIn("Always on: partly used GPU nodes are filled first."),
	"sla":                    builtIn("A gang that has waited for holdAfter keeps the room that is freed."),
	"nodegroup":              {Note, "A queue's node groups always apply. A queue with none may use every node, as with strict: false."},
	"drf":                    {Note, "Queues are ordered by dominant share. Inside a queue, gangs go by priority and age."},
	"proportion":             {Note, "Weights order the queues and decide reclaim, but a share is no limit: only capability is. A queue's deserved counts too."},
	"capacity":               {Note, "Capability, guarantee and deserved always apply, down the hierarchy. What deserved leaves over is shared by weight."},
	"overcommit":             {Note, "Admission goes by quota alone, whatever the size of the cluster, so that autoscalers see the pods."},
	"nodeorder":              {Note, "A pod's own preferences steer it. Beyond them nodes are packed, never spread, and images play no part."},
	"resource-strategy-fit":  noEqual("There is one strategy: pack, and keep pods with no GPU off GPU nodes."),
	"cdp":                    builtIn("Always on: volcano.sh/cooldown-time protects a pod, and minRunTime protects all."),
	"deviceshare":            noEqual("Pods cannot share a GPU by volcano.sh/vgpu-* or gpu-memory; use ResourceClaims."),
	"numa-aware":             noEqual("NUMA alignment is left to the kubelet, which may refuse a pod."),
	"tdm":                    noEqual("Revocable zones are ordinary nodes at all hours."),
	"usage":                  noEqual("Placement goes by requests, never by measured load."),
	"rescheduling":           noEqual("Running pods are never moved to even out the nodes."),
	"resourcequota":          {Warning, "Jobs that Muster runs get their pods only when their minimum fits the ResourceQuota. Other PodGroups are admitted whatever it has left."},
	"extender":               noEqual("No outside service is asked."),
}

// Translate says what becomes of each action and plugin.
func (c *Conf) Translate() Translation {
	var t Translation
	if c.shipped {
		t.Findings = append(t.Findings, Finding{Note, "Helm values", "They have no custom.scheduler_config_override, so this is Volcano's default configuration."})
	}
	var preempts, reclaims bool
	for action := range strings.SplitSeq(c.Actions, ",") {
		if action = strings.TrimSpace(action); action != "" {
			_, known := actionEquals[action]
			preempts = preempts || (known && strings.HasSuffix(action, "preempt"))
			reclaims = reclaims || (known && strings.HasSuffix(action, "reclaim"))
			t.add("action", action, actionEquals)
		}
	}
	t.Evict = preempts || reclaims
	switch {
	case preempts && !reclaims:
		t.warn("evict", "It turns reclaim on as well. To keep that off, set reclaimable: false on each queue.")
	case reclaims && !preempts:
		t.warn("evict", "It turns preemption on as well. To keep that off, set preemptionPolicy: Never on each PriorityClass.")
	}
	used := map[string]bool{}
	for _, tier := range c.Tiers {
		for _, p := range tier.Plugins {
			used[p.Name] = true
			t.add("plugin", p.Name, pluginEquals)
			t.takeArguments(p)
		}
	}
	if !used["gang"] {
		t.warn("no plugin gang", "Muster always honours minMember, so a group that ran in part will now wait.")
	}
	if !used["proportion"] && !used["capacity"] {
		t.warn("no plugin proportion or capacity", "Muster always enforces a queue's capability.")
	}
	return t
}

func (t *Translation) add(kind, name string, equals map[string]equal) {
	e, known := equals[name]
	if !known {
		name, e = fmt.Sprintf("%q", name), noEqual("It is not one of Volcano 1.15's.")
	}
	t.Findings = append(t.Findings, Finding{e.level, kind + " " + name, e.text})
}

func (t *Translation) warn(subject, text string) {
	t.Findings = append(t.Findings, Finding{Warning, subject, text})
}

const waitingTime = "sla-waiting-time"

func (t *Translation) takeArguments(p plugin) {
	if p.Name == "drf" && p.Hierarchy {
		t.warn("plugin drf", "The hierarchy of the volcano.sh/hierarchy annotations has no equal. Give each queue a parent and a weight.")
	}
	rest := maps.Clone(p.Arguments)
	if _, set := rest[waitingTime]; set && p.Name == "sla" {
		delete(rest, waitingTime)
		if wait, err := time.ParseDuration(p.argument(waitingTime)); err == nil && wait > 0 {
			t.HoldAfter = wait
		} else {
			t.warn("plugin sla", fmt.Sprintf("Its %s %q is no duration, and Volcano ignores it too.", waitingTime, p.argument(waitingTime)))
		}
	}
	if e, known := pluginEquals[p.Name]; known && e.level != Warning && len(rest) > 0 {
		t.warn("plugin "+p.Name, fmt.Sprintf("Its arguments %q have no equal.", slices.Sorted(maps.Keys(rest))))
	}
}

// Values returns the Helm chart's values, with the same as flags in a comment.
func (t Translation) Values() string {
	values, flags := fmt.Sprintf("evict: %t\n", t.Evict), fmt.Sprintf("--evict=%t", t.Evict)
	if t.HoldAfter > 0 {
		values, flags = values+fmt.Sprintf("holdAfter: %s\n", t.HoldAfter), flags+fmt.Sprintf(" --hold-after=%s", t.HoldAfter)
	}
	if names := strings.Join(t.SchedulerNames, ","); names != "" {
		values, flags = values+fmt.Sprintf("schedulerNames: %s\n", events.JSON(t.SchedulerNames)), flags+" --scheduler-name="+names
	}
	return "# Helm values. As flags: " + flags + "\n" + values
}
