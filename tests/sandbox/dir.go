package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/muster-scheduler/muster/shared/credentials"
)

// Dir is the directory in which a sandbox keeps its files. Its parts, such as "allocator" or
// "kube-apiserver", each have a log and a pid file there.
type Dir string

// Path returns the path of a file in the directory.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// EnvFile is a shell file that exists only while the sandbox is ready.
func (d Dir) EnvFile() string { return d.Path("env") }

// NATSData is the directory in which NATS keeps Muster's log.
func (d Dir) NATSData() string { return d.Path("nats-data") }

// Certificates has those of NATS and its users, under least privilege.
func (d Dir) Certificates() credentials.Dir { return credentials.Dir(d.Path("certificates")) }

// KubeconfigOf is that of a service's own ServiceAccount.
func (d Dir) KubeconfigOf(service string) string {
	return d.Path(filepath.Join("accounts", service, "kubeconfig"))
}

// LogFile holds a part's output, across restarts of the part.
func (d Dir) LogFile(part string) string { return d.Path(part + ".log") }

// PIDFile holds a part's process id while the part runs.
func (d Dir) PIDFile(part string) string { return d.Path(part + ".pid") }

// PID returns the id of a part's current process.
func (d Dir) PID(part string) (int, error) {
	text, err := os.ReadFile(d.PIDFile(part))
	if err != nil {
		return 0, fmt.Errorf("%s is not running: %w", part, err)
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// LogTail returns the last lines of a part's log, or why they cannot be read.
func (d Dir) LogTail(part string, lines int) string {
	text, err := os.ReadFile(d.LogFile(part))
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimRight(string(text), "\n"), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
