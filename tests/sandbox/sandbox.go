// Package sandbox starts and stops bin/muster-sandbox for tests and benchmarks.
//
// It runs the sandbox as a process and links none of the Kubernetes servers, so its users link
// quickly. The packages below it are the sandbox itself.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/muster-scheduler/muster/tests/sandbox/child"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

// stopGrace is how long the sandbox gets to stop its parts in order before it is killed.
const stopGrace = 20 * time.Second

// Options say how muster-sandbox is run. Most are its flags.
type Options struct {
	Dir   string // where the sandbox keeps its files
	Nodes int    // simulated GPU nodes
	Bare  bool   // only Kubernetes and the CRDs

	Builtin          bool     // job-controller runs the Kubeflow kinds, and their operators are left out
	ClaimControllers bool     // Kubernetes binds volumes, and makes claims from templates
	TopologyLabels   []string // the allocator's, widest first
	Evict            bool
	ReplaceAfter     time.Duration // by default, Muster's own
	Variables        []string      // added to the environment of every part, as NAME=value
	LeastPrivilege   bool          // each service has only the chart's rights

	// Front, if set, puts a proxy between Muster's services and the API server, for [Env.Slow] and [Env.Stall].
	// These conditions hold once the sandbox is ready. [Sandbox.Config] does not go through it.
	Front           *front.Conditions
	EmulatedVersion string // an older Kubernetes, such as "1.34"
	KubeScheduler   bool   // it runs beside Muster, as default-scheduler

	NodeLifecycle  bool          // Kubernetes notices silent nodes, and evicts their pods
	NodeGrace      time.Duration // until it notices; by default, as in a real cluster
	NodeToleration time.Duration // from then until it evicts; likewise
}

func (o Options) flags() []string {
	operators := "stock"
	if o.Builtin {
		operators = "builtin"
	}
	flags := []string{
		"--dir=" + o.Dir,
		"--nodes=" + strconv.Itoa(o.Nodes),
		"--bare=" + strconv.FormatBool(o.Bare),
		"--operators=" + operators,
		"--claim-controllers=" + strconv.FormatBool(o.ClaimControllers),
		"--topology-labels=" + strings.Join(o.TopologyLabels, ","),
		"--evict=" + strconv.FormatBool(o.Evict),
		"--least-privilege=" + strconv.FormatBool(o.LeastPrivilege),
		"--emulated-version=" + o.EmulatedVersion,
		"--kube-scheduler=" + strconv.FormatBool(o.KubeScheduler),
		"--node-lifecycle=" + strconv.FormatBool(o.NodeLifecycle),
	}
	if o.ReplaceAfter != 0 {
		flags = append(flags, "--replace-after="+o.ReplaceAfter.String())
	}
	if o.NodeGrace != 0 {
		flags = append(flags, "--node-grace="+o.NodeGrace.String())
	}
	if o.NodeToleration != 0 {
		flags = append(flags, "--node-toleration="+o.NodeToleration.String())
	}
	if o.Front != nil {
		flags = append(append(flags, "--api-front"), o.Front.Args()...)
	}
	return flags
}

// Sandbox is a running muster-sandbox.
type Sandbox struct {
	Dir
	Env

	Config *rest.Config // an administrator's, with no client-side rate limit
	Bin    string       // the directory of muster and muster-sandbox

	process *child.Process
	output  bytes.Buffer // read only after the process has exited
}

// Start runs a sandbox and waits until it is ready. The context bounds only that wait: the sandbox
// runs until [Sandbox.Stop], or until this process ends.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	if options.Dir == "" {
		return nil, errors.New("a sandbox needs a directory")
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: Dir(dir)}
	if s.Bin, err = checkoutBin(); err != nil {
		return nil, err
	}
	cmd := s.Command(context.WithoutCancel(ctx), "muster-sandbox", options.flags()...)
	cmd.Env = append(cmd.Env, options.Variables...)
	cmd.Stdout, cmd.Stderr = &s.output, &s.output
	leftover, _ := os.Stat(s.EnvFile()) // nil in a directory that no sandbox was killed in
	if s.process, err = child.Start(cmd); err != nil {
		return nil, fmt.Errorf("%w (`make build` builds the sandbox)", err)
	}
	if err := s.connect(ctx, leftover); err != nil {
		return nil, cmp.Or(s.Stop(), err)
	}
	return s, nil
}

// connect waits for an env file other than the leftover one, and reads it.
func (s *Sandbox) connect(ctx context.Context, leftover os.FileInfo) error {
	err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		select {
		case <-s.process.Exited():
			return false, errors.New("the sandbox exited before it was ready")
		default:
			file, err := os.Stat(s.EnvFile())
			return err == nil && (leftover == nil || !file.ModTime().Equal(leftover.ModTime())), nil
		}
	})
	if err != nil {
		return err
	}
	if s.Env, err = ReadEnv(ctx, s.EnvFile()); err != nil {
		return err
	}
	s.Config, err = LoadKubeconfig(s.Kubeconfig)
	return err
}

// Stop ends the sandbox with all its parts. It returns an error if the sandbox had failed, and may be
// called again.
func (s *Sandbox) Stop() error {
	s.process.Stop(stopGrace)
	if err := s.process.Err(); err != nil {
		return fmt.Errorf("muster-sandbox: %w\n%s", err, &s.output)
	}
	return nil
}

// Signal sends a signal to one part. The sandbox restarts a part that exits.
func (s *Sandbox) Signal(part string, signal syscall.Signal) error {
	pid, err := s.PID(part)
	if err != nil {
		return err
	}
	return syscall.Kill(pid, signal)
}

// Command prepares a run of "muster" or "muster-sandbox" against the sandbox.
func (s *Sandbox) Command(ctx context.Context, binary string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.Bin, binary), args...)
	env := s.Env
	if len(args) > 0 {
		env = env.As(s.Dir, args[0])
	}
	cmd.Env = env.Environ()
	return cmd
}

// LoadKubeconfig returns a client configuration with no client-side rate limit.
func LoadKubeconfig(path string) (*rest.Config, error) {
	if path == "" {
		return nil, errors.New("KUBECONFIG is not set")
	}
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, nil
}

// checkoutBin finds the bin directory of the checkout that holds the working directory.
func checkoutBin() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return filepath.Join(dir, "bin"), nil
		}
	}
	return "", errors.New("not inside a Muster checkout, whose bin directory holds muster-sandbox")
}
