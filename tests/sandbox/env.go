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

// FrontVariable holds [Env.FrontKubeconfig].
const FrontVariable = "FRONT_KUBECONFIG"

// Env is what a program needs to reach a sandbox.
type Env struct {
	Kubeconfig string
	NATSURL    string // empty in a bare sandbox
	// FrontKubeconfig is the administrator's too, but goes through the proxy that slows the API server, if there is one.
	FrontKubeconfig string
}

// Environ returns this process's environment, pointed at the sandbox.
func (e Env) Environ() []string {
	return append(os.Environ(), "KUBECONFIG="+e.Kubeconfig, "MUSTER_NATS_URL="+e.NATSURL, FrontVariable+"="+e.FrontKubeconfig)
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
	text := fmt.Sprintf("export KUBECONFIG=%s\nexport MUSTER_NATS_URL=%s\nexport %s=%s\n",
		quote(e.Kubeconfig), quote(e.NATSURL), FrontVariable, quote(e.FrontKubeconfig))
	return renameio.WriteFile(path, []byte(text), 0o600)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// ReadEnv reads a file made by [Env.Write] the way a user does, through the shell.
func ReadEnv(ctx context.Context, path string) (Env, error) {
	const script = `. "$0" && printf '%s\0%s\0%s' "$KUBECONFIG" "$MUSTER_NATS_URL" "$` + FrontVariable + `"`
	output, err := exec.CommandContext(ctx, "sh", "-c", script, path).Output()
	if err != nil {
		return Env{}, fmt.Errorf("reading %s: %w", path, err)
	}
	values := strings.Split(string(output), "\x00")
	return Env{Kubeconfig: values[0], NATSURL: values[1], FrontKubeconfig: values[2]}, nil
}
