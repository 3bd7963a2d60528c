package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/muster-scheduler/muster/tests/sandbox/child"
)

// process is one that the test started, and that nothing restarts.
type process struct {
	*child.Process
	cluster *cluster
	logFile string
}

// command prepares a process that start will stop, gracefully.
func (c *cluster) command(binary string, args ...string) *exec.Cmd {
	return c.Command(context.WithoutCancel(c.t.Context()), binary, args...)
}

// start runs a command until the test ends. Its log lies with the sandbox's, and so is shown on failure.
func (c *cluster) start(cmd *exec.Cmd) *process {
	c.t.Helper()
	log, err := os.CreateTemp(string(c.Dir), cmd.Args[1]+"-*.log")
	c.must(err)
	c.must(log.Close())
	started, err := child.StartLogged(cmd, log.Name())
	c.must(err)
	c.t.Cleanup(func() { started.Stop(patience) })
	return &process{Process: started, cluster: c, logFile: log.Name()}
}

// run starts "muster run" on the cluster's data directory, and returns when it is ready.
func (c *cluster) run(flags ...string) *process {
	c.t.Helper()
	p := c.start(c.command("muster", append([]string{"run", "--data-dir", c.dataDir}, flags...)...))
	p.awaitLog("INFO Ready")
	return p
}

// startOperator runs a stock operator, which a bare sandbox lacks.
func (c *cluster) startOperator(name string) *process {
	c.t.Helper()
	return c.start(c.command("muster-sandbox", name))
}

func (c *cluster) awaitLog(file, text string) {
	c.t.Helper()
	c.await(file+" says "+text, func() bool {
		log, err := os.ReadFile(file)
		c.must(err)
		return strings.Contains(string(log), text)
	})
}

func (p *process) awaitLog(text string) {
	p.cluster.t.Helper()
	p.cluster.awaitLog(p.logFile, text)
}

func (p *process) kill() { p.Stop(0) }

// stop sends SIGTERM, and expects a clean exit.
func (p *process) stop() {
	p.cluster.t.Helper()
	p.Stop(patience)
	p.cluster.must(p.Err())
}
