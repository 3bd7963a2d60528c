package e2e_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/tests/sandbox/child"
)

// service is one of Muster's, by the name of its command and the name that it has in the log.
type service struct {
	command string
	name    events.Service
}

var allocator = service{"allocator", events.Allocator}

var services = []service{
	{"watcher", events.Watcher},
	{"gang-admission", events.Admission},
	allocator,
	{"launcher-gate", events.Gate},
	{"job-controller", events.Jobs},
}

// terms counts the leaders that the service has had.
func (c *cluster) terms(s service) int { return c.count(s.name.Subject("lead")) }

// replaceLeader signals the sandbox's process of a service, and returns when another leads.
func (c *cluster) replaceLeader(s service, signal syscall.Signal) {
	c.t.Helper()
	before := c.terms(s)
	c.must(c.Signal(s.command, signal))
	c.await(s.command+" has a new leader", func() bool { return c.terms(s) > before })
}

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
	cmd.Stdout, cmd.Stderr = log, log
	started, err := child.Start(cmd)
	c.must(errors.Join(err, log.Close()))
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

func (p *process) awaitLog(text string) {
	p.cluster.t.Helper()
	p.cluster.await(p.logFile+" says "+text, func() bool {
		log, err := os.ReadFile(p.logFile)
		p.cluster.must(err)
		return strings.Contains(string(log), text)
	})
}

func (p *process) kill() { p.Stop(0) }

// stop sends SIGTERM, and expects a clean exit.
func (p *process) stop() {
	p.cluster.t.Helper()
	p.Stop(patience)
	p.cluster.must(p.Err())
}

// expectFailure runs a command that must exit at once, non-zero, with all the given words in its output.
func (c *cluster) expectFailure(args []string, words ...string) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	output, err := c.Command(ctx, "muster", args...).CombinedOutput()
	c.expectComplaint(string(output), err, words...)
}

func (c *cluster) expectComplaint(output string, err error, words ...string) {
	c.t.Helper()
	if exit, exited := errors.AsType[*exec.ExitError](err); !exited || exit.ExitCode() != 1 {
		c.t.Errorf("muster ended with %v, want exit status 1:\n%s", err, output)
	}
	for _, word := range words {
		if !strings.Contains(output, word) {
			c.t.Errorf("muster did not say %q:\n%s", word, output)
		}
	}
}
