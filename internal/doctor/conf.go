package doctor

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// maxConfBytes has room for all that Volcano's chart renders.
const maxConfBytes = 16 << 20

var errNoConf = errors.New(`found no scheduler configuration: expected "actions" and "tiers", a ConfigMap that has them, or the Helm values of Volcano's chart`)

// Conf is a volcano-scheduler.conf.
type Conf struct {
	Actions string `json:"actions"`
	Tiers   []struct {
		Plugins []plugin `json:"plugins"`
	} `json:"tiers"`

	// shipped is set if the user gave none, and this is Volcano's own.
	shipped bool
}

type plugin struct {
	Name      string                          `json:"name"`
	Hierarchy bool                            `json:"enableHierarchy"`
	Arguments map[string]runtime.RawExtension `json:"arguments"`
}

// argument returns a string, number or boolean as text.
func (p plugin) argument(name string) string { return strings.Trim(string(p.Arguments[name].Raw), `"`) }

// document is any of the things that people keep the configuration in.
type document struct {
	Conf
	Data  map[string]string `json:"data"`
	Items []document        `json:"items"`
	// Basic and Custom are the two sections of the values of Volcano's chart.
	Basic  *struct{}     `json:"basic"`
	Custom *customValues `json:"custom"`
}

type customValues struct {
	Override string `json:"scheduler_config_override"`
}

// shippedConf is what Volcano's chart installs unless its values override it.
const shippedConf = `
actions: enqueue, allocate, backfill
tiers:
- plugins: [{name: priority}, {name: gang}, {name: conformance}]
- plugins: [{name: overcommit}, {name: drf}, {name: predicates}, {name: proportion}, {name: nodeorder}, {name: binpack}]
`

// ReadConf finds the configuration among YAML or JSON documents.
func ReadConf(in io.Reader) (*Conf, error) {
	limited := &io.LimitedReader{R: in, N: maxConfBytes}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(transform.NewReader(limited, unicode.BOMOverride(transform.Nop))))
	var found []*Conf
	hasValues := false
	for number := 1; ; number++ {
		text, err := documents.Read()
		if limited.N == 0 {
			return nil, fmt.Errorf("the file is larger than %d MiB", maxConfBytes>>20)
		}
		if errors.Is(err, io.EOF) {
			break
		}
		var d document
		if err == nil {
			err = yaml.Unmarshal(text, &d)
		}
		var confs []*Conf
		if err == nil {
			confs, err = d.confs()
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		found = append(found, confs...)
		hasValues = hasValues || d.Basic != nil || d.Custom != nil
	}
	switch {
	case len(found) == 0 && hasValues:
		conf := &Conf{shipped: true}
		return conf, yaml.Unmarshal([]byte(shippedConf), conf)
	case len(found) == 0:
		return nil, errNoConf
	case len(found) == 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("found %d scheduler configurations; give one at a time", len(found))
}

// isConfKey tells the scheduler's file in a ConfigMap from those of Volcano's other parts.
func isConfKey(key string) bool { return strings.HasPrefix(key, "volcano-scheduler") }

func (d *document) confs() (found []*Conf, err error) {
	if d.Actions != "" || len(d.Tiers) > 0 {
		return []*Conf{&d.Conf}, nil
	}
	texts := []string{ptr.Deref(d.Custom, customValues{}).Override}
	for _, key := range slices.Sorted(maps.Keys(d.Data)) {
		if isConfKey(key) {
			texts = append(texts, d.Data[key])
		}
	}
	for _, text := range texts {
		var inner document
		err = cmp.Or(err, yaml.Unmarshal([]byte(text), &inner))
		d.Items = append(d.Items, document{Conf: inner.Conf})
	}
	for _, item := range d.Items {
		if item.Actions == "" && len(item.Tiers)+len(item.Data) == 0 {
			continue
		}
		confs, itemErr := item.confs()
		found = append(found, confs...)
		err = cmp.Or(err, itemErr)
	}
	return found, err
}
