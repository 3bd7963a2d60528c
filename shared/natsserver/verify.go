package natsserver

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"strings"

	"github.com/minio/highwayhash"
)

// stores matches the streams of a data directory and, in a cluster, their Raft logs.
const stores = "jetstream/*/*/*"

// verify keeps damage on disk from the server, which takes much on trust: one flipped
// bit in a sequence number can use up all memory, and one in a Raft log can split a cluster for good.
func verify(dir string, clustered bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if clustered {
		return dropIfDamaged(root)
	}
	// Without its indexes the server checks every message, cuts off what is damaged, and says that it has.
	indexes, err := fs.Glob(root.FS(), stores+"/msgs/index.db")
	for _, index := range indexes {
		err = errors.Join(err, root.Remove(index))
	}
	return err
}

// dropIfDamaged has the server join as one with a new disk, which its peers know how to fill.
func dropIfDamaged(root *os.Root) error {
	for pattern, isSound := range map[string]func(file string, content []byte) bool{"/msgs/*.blk": isSoundBlock, "/snapshots/snap.*": isSoundSnapshot} {
		files, err := fs.Glob(root.FS(), stores+pattern)
		if err != nil {
			return err
		}
		for _, file := range files {
			content, err := root.ReadFile(file)
			if err != nil {
				return err
			}
			if !strings.HasSuffix(file, ".tmp") && !isSound(file, content) {
				slog.Error("The data on disk is damaged. It is dropped, and this server gets the log from its peers", "file", file)
				return root.RemoveAll("jetstream")
			}
		}
	}
	return nil
}

// NATS has no call that checks a store without changing it, so these follow its file formats.
// A record is its length, sequence, time and subject's length; the subject; any headers' length; the rest; and a checksum.
const (
	recordStart   = 4 + 8 + 8 + 2
	checksumBytes = 8
	hasHeaders    = 1 << 31
)

func storeOf(file string) string { return path.Base(path.Dir(path.Dir(file))) }

func endsWithChecksum(content []byte, name string, parts ...[]byte) bool {
	key := sha256.Sum256([]byte(name))
	sum := binary.LittleEndian.AppendUint64(nil, highwayhash.Sum64(bytes.Join(parts, nil), key[:]))
	return bytes.HasSuffix(content, sum)
}

func isSoundSnapshot(file string, content []byte) bool {
	return endsWithChecksum(content, storeOf(file), content[:max(0, len(content)-checksumBytes)])
}

// isSoundBlock excuses a last record that is cut short, as by a power cut or a full disk. It was never acknowledged.
func isSoundBlock(file string, rest []byte) bool {
	name := storeOf(file) + "-" + strings.TrimSuffix(path.Base(file), ".blk")
	for len(rest) >= recordStart {
		marked := binary.LittleEndian.Uint32(rest)
		length, subjectEnd := int(marked&^hasHeaders), recordStart+int(binary.LittleEndian.Uint16(rest[20:]))
		if length > len(rest) { // unless the next sequence follows, and it is the length that is wrong
			return !bytes.Contains(rest, binary.LittleEndian.AppendUint64(nil, binary.LittleEndian.Uint64(rest[4:])+1))
		}
		bodyStart := subjectEnd
		if marked&hasHeaders != 0 {
			bodyStart += 4
		}
		if length < bodyStart+checksumBytes ||
			!endsWithChecksum(rest[:length], name, rest[4:20], rest[recordStart:subjectEnd], rest[bodyStart:length-checksumBytes]) {
			return false
		}
		rest = rest[length:]
	}
	return true
}
