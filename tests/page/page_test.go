package page_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

func TestSliderGoesBackToAWaitThatIsOver(t *testing.T) {
	s := newCluster(1)
	first := &job{kind: "PyTorchJob", name: "first", queue: "vision", workers: 1, gpus: 8}
	second := &job{kind: "MPIJob", name: "second", queue: "language", workers: 2, gpus: 4}
	first.submit(s)
	second.submit(s)
	s.Advance(5 * time.Minute)
	first.end(s)
	s.Advance(time.Minute)
	second.start(s)
	s.Advance(time.Minute)
	s.Restart()

	page := open(t, serve(t, "--log", export(t, s)))
	page.await("#queue-list button", "language.*8 . 8")
	page.await("#lanes button", "second.*Launcher released").MustClick()
	page.await("#explanation", "is running")
	page.await("#story", "created.*admitted.*waiting.*bound.*workers Ready.*launcher released")

	page.clickAt("#slider", 0.5, 0.5)
	page.await("#figures", "running.1.pending.1.longest wait.3m")
	page.await("#queue-list button", "language.*1 pending.*0 . 5")
	page.await("#lanes button", "second.*No room")
	page.await("#explanation", "waits for nodes.*like gpu-01.*In the way.*first")

	// A link has the time and the gang.
	page.MustWait(`() => location.hash.includes("at=")`).MustReload()
	page.await("#explanation", "waits for nodes")

	page.clickAt("#map", 0.02, 0.9)
	page.await("#tooltip", "gpu-01.*8 used by pytorchjob.first")
	page.await("#detail-name", "first")
	page.await("#now", "To the end").MustClick()
	page.await("#explanation", "is gone")
}

func TestPageFollowsALiveLog(t *testing.T) {
	dir := t.TempDir()
	server, err := natsserver.StartPrivate(dir)
	must(t, err)
	t.Cleanup(server.Stop)
	conn, err := server.Connect()
	must(t, err)
	t.Cleanup(conn.Close)
	_, err = eventlog.OpenOrCreate(t.Context(), conn, 1)
	must(t, err)
	js, err := jetstream.New(conn)
	must(t, err)
	s, published := newCluster(1), 0
	publish := func() {
		for ; published < len(s.Log); published++ {
			_, err := js.Publish(t.Context(), s.Log[published].Subject, s.Log[published].Payload)
			must(t, err)
		}
	}

	publish()
	page := open(t, serve(t, "--data-dir", dir))
	page.await("#now", "Live")
	page.await("#no-gangs", "No gang waits or runs")
	(&job{kind: "PyTorchJob", name: "large", queue: "vision", workers: 2, gpus: 8}).submit(s)
	publish()
	page.await("#lanes button", "large.*No room").MustClick()
	page.await("#explanation", "waits for nodes")
	s.Apply(sim.Node("gpu-02", "gpu=8"))
	publish()
	page.await("#lanes button", "large.*Bound")
	page.await("#explanation", "is running")
	page.await("#node-count", "2 nodes .* 0 idle")
	for subject, payload := range events.Batches("test", 0, []events.Event{&events.Standstill{Why: "Muster is paused."}}) {
		s.Log = append(s.Log, events.Record{Subject: subject, Payload: payload})
	}
	publish()
	page.await("#notice", "Muster is paused")
}

func TestHTMLAndEscapesAreShownAsText(t *testing.T) {
	const (
		odd   = "<img src=x onerror=alert(1)>\x1b[31m\u202e"
		shown = `<img src=x onerror=alert\(1\)>\\x1b\[31m\\u202e`
	)
	s := sim.New(events.DefaultSettings())
	s.Apply(sim.Node("node"+odd, "gpu=8", "vendor/"+strings.ReplaceAll(odd, "=", "")+"=1"), sim.Queue("queue"+odd))
	(&job{kind: "PyTorchJob", name: "runs" + odd, queue: "queue" + odd, workers: 1, gpus: 4}).submit(s)
	(&job{kind: "PyTorchJob", name: "waits" + odd, queue: "missing" + odd, workers: 1, gpus: 4}).submit(s)

	page := open(t, serve(t, "--log", export(t, s)))
	page.await("#queue-list", "queue"+shown)
	page.await("#lanes button", "waits"+shown+".*missing"+shown).MustClick()
	page.await("#detail-name", "waits"+shown)
	page.await("#explanation", "missing"+shown)
	page.await("#story", "missing"+shown)
	page.picture("text")
	page.clickAt("#map", 0.02, 0.9)
	page.await("#tooltip", "node"+shown+".*runs"+shown)
	if html := page.MustHTML(); len(page.MustElements("img")) != 1 || strings.ContainsAny(page.MustElement("body").MustText(), "\x1b\u202e") {
		t.Errorf("the page has an image besides its icon, or a character that is not spelled out:\n%q", html)
	}
}

func TestSuspectNodesAreListedAndMarked(t *testing.T) {
	s := newCluster(40)
	(&job{kind: "PyTorchJob", name: "train", queue: "vision", workers: 3, gpus: 8}).submit(s)
	s.Advance(time.Hour)
	set := func(name string, conditions ...corev1.NodeCondition) {
		node := sim.Get(s, sim.Node(name)).DeepCopy()
		node.Status.Conditions = conditions
		s.Apply(node)
	}
	sick := corev1.NodeCondition{Type: "GpuMemWatch", Status: corev1.ConditionTrue}
	set("gpu-01", sick)
	set("gpu-07", sick)
	set("gpu-07")
	s.Apply(sim.Node("no-gpus-<b>"))
	set("no-gpus-<b>", corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown})

	page := open(t, serve(t, "--log", export(t, s)))
	page.await("#node-count", "3 suspect")
	page.await("#suspects", "gpu-01 has the condition GpuMemWatch; avoided while.*no-gpus-<b> is unreachable.*gpu-07 had the condition GpuMemWatch; tried last until Jan 2")
	page.await("#lanes button", "train").MustClick()
	page.await("#explanation", "At risk.*on gpu-01")
	page.picture("suspects")
	page.clickAt("#slider", 0.5, 0.5)
	page.await("#node-count", "idle$")
}
