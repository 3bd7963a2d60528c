package plan

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/watcher"
)

// NewNodes are so many copies of a node or, if Like is empty, nodes that have just the amounts.
type NewNodes struct {
	Count int
	Like  string
	Has   corev1.ResourceList
}

// ParseNewNodes reads COUNT:NODE, COUNT:RESOURCE=AMOUNT,... or COUNT:NODE,RESOURCE=AMOUNT,...
func ParseNewNodes(text string) (NewNodes, error) {
	number, rest, _ := strings.Cut(text, ":")
	count, err := strconv.Atoi(number)
	if err != nil || count < 1 || count > trial.MaxNewNodes || rest == "" {
		return NewNodes{}, fmt.Errorf("give a count from 1 to %d, and a node to copy or amounts: 2:gpu-7, or 2:cpu=96,memory=1Ti,nvidia.com/gpu=8", trial.MaxNewNodes)
	}
	nodes := NewNodes{Count: count, Has: corev1.ResourceList{}}
	for i, part := range strings.Split(rest, ",") {
		name, amount, isAmount := strings.Cut(strings.TrimSpace(part), "=")
		if i == 0 && !isAmount && name != "" {
			nodes.Like = name
			continue
		}
		quantity, err := resource.ParseQuantity(amount)
		if err != nil || name == "" || quantity.Sign() < 0 {
			return NewNodes{}, fmt.Errorf("%q is not of the form RESOURCE=AMOUNT", part)
		}
		nodes.Has[corev1.ResourceName(name)] = quantity
	}
	return nodes, nil
}

func (n NewNodes) addTo(c *trial.Cluster) error {
	const defaultPods = 110
	model := &events.Node{Allocatable: events.Resources{{Name: corev1.ResourcePods, Value: defaultPods}}}
	if n.Like != "" {
		like, err := existing(c, n.Like)
		if err != nil {
			return err
		}
		model = trial.Healthy(like)
	}
	has := model.Allocatable.List()
	maps.Copy(has, n.Has)
	model.Allocatable = watcher.Project(&corev1.Node{Status: corev1.NodeStatus{Allocatable: has}}).(*events.Node).Allocatable
	c.AddNodes(model, n.Count)
	return nil
}

func existing(c *trial.Cluster, name string) (*events.Node, error) {
	if node := c.ExistingNode(name); node != nil {
		return node.Node, nil
	}
	return nil, fmt.Errorf("there is no node %q", name)
}
