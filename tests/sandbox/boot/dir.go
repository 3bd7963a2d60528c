package boot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

// What a sandbox keeps in its directory, besides the files that [sandbox.Dir] names.
const (
	lockFile       = "sandbox.lock"
	kubeconfigFile = "kubeconfig"
	frontFile      = "front-kubeconfig"
	servingFile    = "serving.pem"
	signingKeyFile = "service-account.key"
	tokensFile     = "tokens.csv"
	etcdDataDir    = "etcd-data"
)

// claimDir locks a directory for one sandbox, and removes what an earlier one left in it.
// It touches no file that a sandbox does not write.
func claimDir(path string) (dir sandbox.Dir, release func(), err error) {
	if path, err = filepath.Abs(path); err != nil {
		return "", nil, err
	}
	if len(filepath.SplitList(path)) > 1 {
		return "", nil, fmt.Errorf("KUBECONFIG cannot name a file in %s: it splits paths at %q", path, filepath.ListSeparator)
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", nil, err
	}
	dir = sandbox.Dir(path)
	lock := flock.New(dir.Path(lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return "", nil, err
	} else if !locked {
		return "", nil, fmt.Errorf("another sandbox is running in %s", path)
	}
	stale := []string{dir.EnvFile(), dir.Path(frontFile), dir.Path(etcdDataDir), dir.NATSData()}
	for _, part := range partNames {
		stale = append(stale, dir.LogFile(part), dir.PIDFile(part))
	}
	for _, file := range stale {
		if err := os.RemoveAll(file); err != nil {
			return "", nil, errors.Join(err, lock.Unlock())
		}
	}
	return dir, func() { _ = lock.Unlock() }, nil
}
