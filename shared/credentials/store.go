package credentials

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Store keeps a set for each holder.
type Store interface {
	// Update saves what change makes of a holder's set, if that differs. A holder with none has the zero set.
	Update(ctx context.Context, holder string, change func(Set) (Set, error)) error
}

func (s *Set) equal(other Set) bool {
	return bytes.Equal(s.Certificate, other.Certificate) && bytes.Equal(s.Key, other.Key) && bytes.Equal(s.Trusted, other.Trusted)
}

// Secrets keeps each set in the Secret muster-nats-HOLDER. The chart makes those, empty: so they
// go when it is uninstalled, and the issuer needs no right to any other Secret.
type Secrets struct{ Client coreclient.SecretInterface }

func (s Secrets) Update(ctx context.Context, holder string, change func(Set) (Set, error)) error {
	secret, err := s.Client.Get(ctx, "muster-nats-"+holder, metav1.GetOptions{})
	if err != nil {
		return err
	}
	stored := inSecret(secret)
	changed, err := change(stored)
	if err != nil || changed.equal(stored) {
		return err
	}
	secret.Data = map[string][]byte{}
	for name, part := range changed.parts() {
		secret.Data[name] = *part
	}
	_, err = s.Client.Update(ctx, secret, metav1.UpdateOptions{})
	return err
}

// Dir keeps each set in a subdirectory, which the owner's group may read too.
type Dir string

// Of returns the directory of a holder's set.
func (d Dir) Of(holder string) string { return filepath.Join(string(d), holder) }

func (d Dir) Update(_ context.Context, holder string, change func(Set) (Set, error)) error {
	stored, err := FromDir(d.Of(holder))()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	changed, err := change(stored)
	if err != nil || changed.equal(stored) {
		return err
	}
	err = os.MkdirAll(d.Of(holder), 0o750)
	for name, part := range changed.parts() {
		err = errors.Join(err, renameio.WriteFile(filepath.Join(d.Of(holder), name), *part, 0o640))
	}
	return err
}
