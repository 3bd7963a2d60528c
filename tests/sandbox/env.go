package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/muster-scheduler/muster/shared/credentials"
)

// The variables of [Env.FrontKubeconfig] and [Env.EmulatedVersion].
const (
	FrontVariable    = "FRONT_KUBECONFIG"
	EmulatedVariable = "MUSTER_SANDBOX_EMULATES"
)

// Env is what a program needs to reach a sandbox.
type Env struct {
	Kubeconfig string
	NATSURL    string // empty in a bare sandbox
	// FrontKubeconfig is the administrator's too, but goes through the proxy that slows the API server, if there is one.
	FrontKubeconfig string
	EmulatedVersion string // empty unless Kubernetes behaves as an older release
}

type variable struct {
	name  string
	value *string
}

func (e *Env) variables() []variable {
	return []variable{{"KUBECONFIG", &e.Kubeconfig}, {"MUSTER_NATS_URL", &e.NATSURL}, {FrontVariable, &e.FrontKubeconfig}, {EmulatedVariable, &e.EmulatedVersion}}
}

// Environ returns this process's environment, pointed at the sandbox.
func (e Env) Environ() []string {
	environ := os.Environ()
	for _, v := range e.variables() {
		environ = append(environ, v.name+"="+*v.value)
	}
	return environ
}

// As returns the environment of a command. Muster's services, and "run", go through the front if there is one.
// Under least privilege, each service has its own credentials.
func (e Env) As(dir Dir, command string) Env {
	_, isService := credentials.Writers[command]
	if isService || command == "run" {
		e.Kubeconfig = cmp.Or(e.FrontKubeconfig, e.Kubeconfig)
	}
	if server, _, secured := strings.Cut(e.NATSURL, "?"); isService && secured {
		e.Kubeconfig, e.NATSURL = dir.KubeconfigOf(command), server+"?certificates="+url.QueryEscape(dir.Certificates().Of(command))
	}
	return e
}

// Write saves e as a shell file. A reader sees all of it or none.
func (e Env) Write(path string) error {
	// An empty value is exported too, to replace one left in the shell by an earlier sandbox.
	var text []byte
	for _, v := range e.variables() {
		text = fmt.Appendf(text, "export %s=%s\n", v.name, quote(*v.value))
	}
	return renameio.WriteFile(path, text, 0o600)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// ReadEnv reads a file made by [Env.Write] the way a user does, through the shell.
func ReadEnv(ctx context.Context, path string) (e Env, err error) {
	words := []string{`. "$0" && printf '%s\0'`}
	for _, v := range e.variables() {
		words = append(words, `"$`+v.name+`"`)
	}
	output, err := exec.CommandContext(ctx, "sh", "-c", strings.Join(words, " "), path).Output()
	if err != nil {
		return Env{}, fmt.Errorf("reading %s: %w", path, err)
	}
	values := strings.Split(string(output), "\x00")
	for i, v := range e.variables() {
		*v.value = values[i]
	}
	return e, nil
}
