package natsserver

import (
	"errors"
	"io/fs"
	"os"
)

// dropIndexes makes the server rebuild them as it starts, which checks every message on disk and cuts off what
// is damaged. With an index it takes a sequence number on trust, and one flipped bit there can use up all memory.
func dropIndexes(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Those of the streams, and in a cluster those of their Raft logs.
	indexes, err := fs.Glob(root.FS(), "jetstream/*/*/*/msgs/index.db")
	for _, index := range indexes {
		err = errors.Join(err, root.Remove(index))
	}
	return err
}
