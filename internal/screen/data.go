package screen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"

	"sigs.k8s.io/yaml"
)

// JSON writes a value on one line, or indented. It escapes all that a terminal would act on, which is more than JSON must.
func JSON[T any](out io.Writer, value T, indent string) error {
	encoder := json.NewEncoder(jsonCleaner{out})
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// jsonCleaner takes whole JSON texts.
type jsonCleaner struct{ out io.Writer }

func (c jsonCleaner) Write(text []byte) (int, error) {
	_, err := io.WriteString(c.out, replaceActing(string(text), func(r rune) (escaped string) {
		if r == '\n' {
			return "\n" // those inside strings are escaped already
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	}))
	return len(text), err
}

// YAML writes a value as a document. Its encoder escapes control characters, but not those that turn text round.
func YAML[T any](out io.Writer, value T) error {
	var clean bytes.Buffer
	if err := JSON(&clean, value, ""); err != nil {
		return err
	}
	text, err := yaml.JSONToYAML(clean.Bytes())
	if err == nil {
		_, err = io.WriteString(out, CleanLines(string(text)))
	}
	return err
}
