package page_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/internal/sim"
)

// crowd submits all its jobs within a few minutes, and none ends.
func crowd(nodes, jobs int) *sim.Sim {
	s, random := newCluster(nodes), rand.New(rand.NewPCG(1, 0))
	for serial := range jobs {
		randomJob(random, serial).submit(s)
		s.Advance(30 * time.Millisecond)
	}
	return s
}

// scrollToEnd returns when the list's last row is there.
func (t *tab) scrollToEnd() {
	t.MustEval(`() => document.querySelector("#scroller").scrollTop = 1e9`)
	t.awaitScript(`lanes.lastChild.offsetTop + lanes.lastChild.offsetHeight === lanes.offsetHeight`)
}

func TestOnlyNearbyRowsAreDrawn(t *testing.T) {
	page := open(t, serve(t, "--log", export(t, crowd(200, 400))))
	page.scrollToEnd()
	page.await("#lanes button", `-0\b`)
	if rows := len(page.MustElements("#lanes button")); rows > 100 {
		t.Errorf("the page has %d rows", rows)
	}
	page.MustElement("#search").MustInput("-399")
	page.awaitScript(`lanes.children.length === 1 && lanes.textContent.includes("-399")`)
}

// BenchmarkPage times what a user does, from the input until the page has been drawn with its result.
func BenchmarkPage(b *testing.B) {
	const nodes, jobs = 5000, 10_000
	s := crowd(nodes, jobs)
	log := export(b, s)
	began := time.Now()
	url := serve(b, "--log", log)
	b.Logf("%d pods and %d messages are read in %v", len(s.State.Pods), len(s.Log), time.Since(began))
	page, turn := open(b, url), 0
	// act runs a script, in which turn counts up, and waits until a value has changed.
	act := func(script, value string) func() {
		return func() {
			turn++
			page.awaitScript(`(window.before = ` + value + `, true)`)
			page.MustEval(`turn => {`+script+`}`, turn)
			page.awaitScript(value + ` !== before && ` + value + ` !== undefined`)
		}
	}
	const (
		firstRow  = `lanes.firstChild?.value`
		explained = `document.querySelector("#explanation:not(.stale):has(dd)")?.parentNode.textContent`
	)
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"load", func() { page.MustReload().MustWaitLoad(); page.awaitScript(`map.ariaLabel && lanes.firstChild`) }},
		{"scroll", act(`scroller.scrollTop = turn * 7919 % 9000 * 30 + 3000`, firstRow)},
		{"search", act(`search.value = "-" + (1 + turn % 9); search.oninput()`, firstRow)},
		{"explain", act(`lanes.children[turn % 10].click()`, explained)},
		{"explain-the-past", act(`slider.value = 900 + turn * 37 % 100; slider.oninput()`, `(`+explained+` && clock.textContent)`)},
		{"slide", act(`document.querySelector("#close").click(); slider.value = 100 + turn * 37 % 100; slider.oninput()`, `map.ariaLabel`)},
	} {
		b.Run(step.name, func(b *testing.B) {
			for b.Loop() {
				step.do()
			}
		})
		page.picture(fmt.Sprint("crowd-", step.name))
	}
}
