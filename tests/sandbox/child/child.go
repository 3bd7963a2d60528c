// Package child runs processes that do not outlive their parent.
package child

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Process is a started command. It leads a process group of its own, so that a Ctrl-C at the
// terminal reaches only the parent, which can then stop its children in order.
type Process struct {
	PID int

	exited chan struct{}
	err    error
}

// Start starts cmd. On Linux, the kernel kills it when this process dies.
func Start(cmd *exec.Cmd) (*Process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	p := &Process{exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// To the kernel, the parent is the thread that forked: keep that thread until the child exits.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	p.PID = cmd.Process.Pid
	return p, nil
}

// StartLogged is Start for a command whose output is appended to a file.
func StartLogged(cmd *exec.Cmd, logFile string) (*Process, error) {
	log, err := os.OpenFile(logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	return Start(cmd)
}

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err waits for the process to end, and returns nil if its exit status was zero.
func (p *Process) Err() error {
	<-p.exited
	return p.err
}

// Stop sends SIGTERM to the process's group, and SIGKILL if the process is still there after grace.
// With no grace, it sends only SIGKILL. It returns when the process has ended.
func (p *Process) Stop(grace time.Duration) {
	if grace > 0 {
		p.signal(syscall.SIGTERM)
	}
	select {
	case <-p.exited:
	case <-time.After(grace):
		p.signal(syscall.SIGKILL)
		<-p.exited
	}
}

func (p *Process) signal(signal syscall.Signal) {
	select {
	case <-p.exited: // the id may be another process's by now
	default:
		_ = syscall.Kill(-p.PID, signal)
	}
}
