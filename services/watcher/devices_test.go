package watcher

import "testing"

func TestOnlyPlainQuantitiesReachASelector(t *testing.T) {
	for expression, plain := range map[string]bool{
		`device.attributes["nic.test"].model == "E810" && device.capacity["nic.test"].speed.compareTo(quantity("25G")) >= 0`: true,
		`isQuantity(device.attributes['gpu.test'].memory) && quantity( '1.5Gi' ).isInteger()`:                                true,
		`device.attributes["gpu.test"].quantity > 1`:                                                                         true,
		`quantity("1e999999999").isInteger()`:                                                                                false,
		`quantity('1e' + '999999999').isInteger()`:                                                                           false,
		`quantity('\x31e999999999').isInteger()`:                                                                             false,
		"quantity // why\n('1e999999999').isInteger()":                                                                       false,
		`cel.bind(q, '1e999999999', isQuantity(q))`:                                                                          false,
	} {
		if got := hasPlainQuantities(expression); got != plain {
			t.Errorf("%s: plain is %t, want %t", expression, got, plain)
		}
	}
}
