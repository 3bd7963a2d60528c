package sandbox

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/muster-scheduler/muster/shared/credentials"
)

// Env is what a program needs to reach a sandbox.
type Env struct {
	Kubeconfig string
	NATSURL    string // empty in a bare sandbox
}

// Environ returns this process's environment, pointed at the sandbox.
func (e Env) Environ() []string {
	return append(os.Environ(), "KUBECONFIG="+e.Kubeconfig, "MUSTER_NATS_URL="+e.NATSURL)
}

// As returns the environment of a command. Under least privilege, a service has one of its own.
func (e Env) As(dir Dir, command string) Env {
	server, _, secured := strings.Cut(e.NATSURL, "?")
	if _, isService := credentials.Writers[command]; !isService || !secured {
		return e
	}
	return Env{Kubeconfig: dir.KubeconfigOf(command), NATSURL: server + "?certificates=" + url.QueryEscape(dir.Certificates().Of(command))}
}

// Write saves e as a shell file. A reader sees all of it or none.
func (e Env) Write(path string) error {
	// An empty URL is exported too, to replace one left in the shell by an earlier sandbox.
	text := fmt.Sprintf("export KUBECONFIG=%s\nexport MUSTER_NATS_URL=%s\n", quote(e.Kubeconfig), quote(e.NATSURL))
	return renameio.WriteFile(path, []byte(text), 0o600)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// ReadEnv reads a file made by [Env.Write] the way a user does, through the shell.
func ReadEnv(ctx context.Context, path string) (Env, error) {
	const script = `. "$0" && printf '%s\n%s' "$MUSTER_NATS_URL" "$KUBECONFIG"`
	output, err := exec.CommandContext(ctx, "sh", "-c", script, path).Output()
	if err != nil {
		return Env{}, fmt.Errorf("reading %s: %w", path, err)
	}
	natsURL, kubeconfig, _ := strings.Cut(string(output), "\n")
	return Env{Kubeconfig: kubeconfig, NATSURL: natsURL}, nil
}
