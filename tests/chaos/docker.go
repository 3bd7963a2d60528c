package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// docker makes things whose names start with a prefix, and acts on no others.
type docker struct{ prefix string }

func (d docker) label() string { return "muster-chaos=" + d.prefix }

// run returns what a command printed.
func (docker) run(ctx context.Context, stdin []byte, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "docker", args...)
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &complaint
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("docker %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(complaint.Bytes()))
	}
	return strings.TrimSpace(string(output)), nil
}

// importEmptyImage needs no registry. Static binaries are mounted into the image.
func (d docker) importEmptyImage(ctx context.Context, name string) error {
	emptyArchive := make([]byte, 1024)
	_, err := d.run(ctx, emptyArchive, "import", "--change", "LABEL "+d.label(), "-", d.prefix+name)
	return err
}

// create makes a network, a volume or a container.
func (d docker) create(ctx context.Context, kind string, args ...string) error {
	_, err := d.run(ctx, nil, slices.Concat([]string{kind, "create", "--label", d.label()}, args)...)
	return err
}

// ask runs a command whose last arguments are the named things.
func (d docker) ask(ctx context.Context, names []string, args ...string) (string, error) {
	for _, name := range names {
		args = append(args, d.prefix+name)
	}
	return d.run(ctx, nil, args...)
}

// each is ask for a command whose answer does not matter.
func (d docker) each(ctx context.Context, names []string, args ...string) error {
	_, err := d.ask(ctx, names, args...)
	return err
}

func (d docker) exec(ctx context.Context, container string, command ...string) (string, error) {
	return d.run(ctx, nil, append([]string{"exec", d.prefix + container}, command...)...)
}

func (d docker) logs(ctx context.Context, container string) ([]byte, error) {
	return exec.CommandContext(ctx, "docker", "logs", d.prefix+container).CombinedOutput()
}

func (d docker) removeAll(ctx context.Context) (failures error) {
	for _, listing := range [][]string{{"container", "ls", "--all"}, {"volume", "ls"}, {"network", "ls"}, {"image", "ls"}} {
		ids, err := d.run(ctx, nil, append(listing, "--quiet", "--filter", "label="+d.label())...)
		if ids != "" {
			_, err = d.run(ctx, nil, append([]string{listing[0], "rm", "--force"}, strings.Fields(ids)...)...)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
