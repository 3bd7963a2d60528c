// Package page_test uses the page of "muster ui" in Chromium. The logs come from the real cores on a simulated cluster.
package page_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/rod/lib/utils"
)

var screenshots = flag.String("screenshots", "", "`directory` for pictures of the page")

// patience bounds every wait. It is no claim about speed.
const patience = time.Minute

var browser *rod.Browser

func TestMain(m *testing.M) {
	path, found := launcher.LookPath()
	if !found {
		fmt.Println("The tests of the page cannot run: they need Chromium or Chrome.")
		if os.Getenv("CI") != "" {
			os.Exit(1)
		}
		return
	}
	chromium := launcher.New().Bin(path).Leakless(false).NoSandbox(true).Set("disable-gpu").Env(append(os.Environ(), "TZ=UTC")...)
	browser = rod.New().ControlURL(chromium.MustLaunch()).NoDefaultDevice().MustConnect()
	defer chromium.Cleanup()
	defer browser.MustClose()
	m.Run()
}

// tab is the page in a browser. An exception in it, or a breach of its content policy, fails the test.
type tab struct {
	*rod.Page
	tb testing.TB
}

func open(tb testing.TB, url string) *tab {
	tb.Helper()
	t := &tab{browser.MustPage().MustSetViewport(1440, 900, 1, false), tb}
	t.Page = t.WithPanic(func(cause any) { tb.Helper(); tb.Fatal(cause) })
	watched, stop := t.WithCancel()
	var watching sync.WaitGroup
	watching.Go(watched.EachEvent(
		func(e *proto.RuntimeExceptionThrown) { tb.Error(e.ExceptionDetails.Exception.Description) },
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				tb.Error(e.Entry.Text)
			}
		}))
	tb.Cleanup(func() { stop(); watching.Wait(); _ = t.Close() })
	t.MustNavigate(url)
	t.await("#figures", "running")
	return t
}

// await returns the first element of a kind whose text matches a JavaScript pattern.
func (t *tab) await(selector, pattern string) *rod.Element {
	t.tb.Helper()
	often := func() utils.Sleeper { return utils.BackoffSleeper(5*time.Millisecond, 100*time.Millisecond, nil) }
	element, err := t.Timeout(patience).Sleeper(often).ElementR(selector, "/"+pattern+"/is")
	if err != nil {
		t.tb.Fatalf("waiting for %s to match %s: %v\n%s", selector, pattern, err, t.MustElement("body").MustText())
	}
	return element.CancelTimeout()
}

// awaitScript returns once a frame has been drawn in which an expression holds.
func (t *tab) awaitScript(expression string) {
	t.tb.Helper()
	t.Timeout(patience).MustEval(`async () => {
		do await new Promise(requestAnimationFrame); while (!(` + expression + `));
		await new Promise(setTimeout);
	}`)
}

// clickAt clicks at a part of an element's width and height.
func (t *tab) clickAt(selector string, x, y float64) {
	box := t.MustElement(selector).MustShape().Box()
	t.Mouse.MustMoveTo(box.X+x*box.Width, box.Y+y*box.Height).MustClick(proto.InputMouseButtonLeft)
}

func (t *tab) picture(name string) {
	if *screenshots != "" {
		t.Mouse.MustMoveTo(0, 0)
		t.MustWaitDOMStable().MustScreenshot(filepath.Join(*screenshots, name+".png"))
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
