package gangcheck

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"
)

// script is a list of steps as written, with their variables still in them.
type script []json.RawMessage

// expand returns each step as its repetitions: one for each word of its Each, or else one.
func (s script) expand(namespace string) ([][]step, error) {
	steps := make([][]step, len(s))
	for i, written := range s {
		var loop struct{ Each []string }
		if err := yaml.Unmarshal(written, &loop); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		if len(loop.Each) == 0 {
			loop.Each = []string{""}
		}
		steps[i] = make([]step, len(loop.Each))
		for j, word := range loop.Each {
			text := strings.NewReplacer("$namespace", namespace, "$each", word).Replace(string(written))
			if err := yaml.UnmarshalStrict([]byte(text), &steps[i][j]); err != nil {
				return nil, fmt.Errorf("step %d: %w", i+1, err)
			}
		}
	}
	return steps, nil
}
