package events

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/randfill"
)

// Other programs read the log with other libraries, so the one used here must write and read what the standard one does.
func TestEveryEventIsPlainJSON(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0.4).NumElements(0, 2).MaxDepth(8).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(1000), resource.DecimalSI)
		},
		func(at *time.Time, c randfill.Continue) {
			if *at = (time.Time{}); c.Bool() {
				*at = time.Unix(c.Int63n(1<<32), c.Int63n(1e9)).UTC()
			}
		},
	)
	for name, decode := range decoders {
		compared := 0
		for range 100 {
			_, blank, err := decode([]byte(`{"version":1,"events":[{}]}`))
			if err != nil {
				t.Fatal(err)
			}
			event := blank[0]
			filler.Fill(event)
			want, err := json.Marshal(event)
			if err != nil {
				continue // the filler has made something that no object can hold
			}
			compared++
			if got := JSON(event); !bytes.Equal(got, want) {
				t.Fatalf("%s is written as\n%s\nand by the standard library as\n%s", name, got, want)
			}
			standard := reflect.New(reflect.TypeOf(event).Elem()).Interface()
			_, read, err := decode([]byte(`{"version":1,"events":[` + string(want) + `]}`))
			if standardErr := json.Unmarshal(want, standard); (err == nil) != (standardErr == nil) || (err == nil && !reflect.DeepEqual(read[0], standard)) {
				t.Fatalf("%s is read otherwise than by the standard library (%v, %v):\n%s", name, err, standardErr, want)
			}
		}
		if compared == 0 {
			t.Errorf("no sample of %s could be compared", name)
		}
	}
}
