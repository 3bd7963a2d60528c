package page_test

import (
	"testing"

	"github.com/go-rod/rod/lib/proto"
)

// With -screenshots this takes the picture of the README.
func TestBusyHourFitsEveryScreen(t *testing.T) {
	page := open(t, serve(t, "--log", export(t, busyHour(35, 50))))
	page.picture("plain")
	page.await("#lanes button", "No room|Bound|Ready").MustClick()
	page.await("#explanation", "Numbers")
	page.picture("ui")
	page.clickAt("#slider", 0.6, 0.5)
	page.await("#now", "To the end")
	must(t, proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}.Call(page))
	page.picture("dark")
	for name, width := range map[string]int{"phone": 390, "laptop": 1100, "monitor": 2200} {
		page.MustSetViewport(width, 900, 1, false)
		page.picture(name)
		if page.MustEval(`() => document.documentElement.scrollWidth > innerWidth`).Bool() {
			t.Errorf("the page is too wide for a %s", name)
		}
	}
}
