package bruteforce

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// A problem is plain data, so that the solver shares neither code nor types with the product.
type problem struct {
	Nodes   []node
	Running []runningPod `json:",omitempty"`

	// Kinds are the gang's pods.
	Kinds         []kind
	MinMember     int
	MinTaskMember map[string]int `json:",omitempty"`
	// Capability is the queue's. It does not limit a resource that is zero.
	Capability amounts `json:",omitzero"`
	// ZoneLimits are the queue's for each zone, which is also a node group. They do not limit a resource that is zero.
	ZoneLimits map[string]amounts `json:",omitempty"`
	// Within is the key of the network's tier whose one domain must hold the gang.
	Within    string          `json:",omitempty"`
	Subgroups *subgroupPolicy `json:",omitempty"`
	// HyperNodes describe the network if this is set, and otherwise node labels do.
	HyperNodes bool `json:",omitempty"`
}

const (
	maxNodes = 5
	maxPods  = 8
)

// The labels of nodes.
const (
	hostKey  = corev1.LabelHostname
	zoneKey  = "zone"
	poolKey  = "pool"
	rackKey  = "rack"
	blockKey = "block"
)

// The labels of pods.
const (
	gangKey = "gang"
	roleKey = "role"
	partKey = "part"
)

const gangName = "train"

// blockOf is the network: each rack lies in one block.
var blockOf = map[string]string{"rack-0": "block-0", "rack-1": "block-0", "rack-2": "block-1"}

// amounts are indexed by resource.
type amounts [4]int

const (
	cpu = iota
	memory
	gpu
	podSlots
)

type node struct {
	Name    string
	Has     amounts
	Labels  map[string]string
	Tainted bool `json:",omitempty"`
}

type pod struct {
	Labels       map[string]string
	Asks         amounts
	Priority     int      `json:",omitempty"`
	Pool         string   `json:",omitempty"`
	Tolerates    bool     `json:",omitempty"`
	Port         int      `json:",omitempty"`
	Affinity     []term   `json:",omitempty"`
	AntiAffinity []term   `json:",omitempty"`
	Spread       []spread `json:",omitempty"`
}

type runningPod struct {
	pod
	Node int
}

// kind is a number of identical members.
type kind struct {
	pod
	Count int
}

// term is about the pods whose Label has the Value, in each domain of the Key.
type term struct{ Label, Value, Key string }

func (t term) picks(p *pod) bool { return p.Labels[t.Label] == t.Value }

type spread struct {
	term
	MaxSkew    int
	MinDomains int `json:",omitempty"`
}

// subgroupPolicy makes a subgroup of the members that share a value of partKey.
type subgroupPolicy struct {
	Size, Min int
	Within    string `json:",omitempty"`
}

// layout says how many members of each kind are on each node.
type layout [maxPods][maxNodes]int8

func (l *layout) placed(kind int) (count int) {
	for _, members := range l[kind] {
		count += int(members)
	}
	return count
}

func (p *problem) members() (count int) {
	for _, k := range p.Kinds {
		count += k.Count
	}
	return count
}

func (p *problem) String() string {
	text, err := json.Marshal(p)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (p *problem) clone() *problem {
	var copied problem
	if err := json.Unmarshal([]byte(p.String()), &copied); err != nil {
		panic(err)
	}
	return &copied
}
