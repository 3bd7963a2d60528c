package chaos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// badRecords are payloads that no reader can decode, by subject.
var badRecords = [][2]string{
	{"muster.allocator.placement", `{"version":1,"events":[{"gro`},
	{"muster.watcher.pod", `{"version":1,"events":[{"created":"10000-01-01T00:59:59Z"}]}`},
	{"muster.admission.phase", `{"version":1,"events":[7]}`},
	{"muster.gate.release", "\x00\xff"},
}

// publishBadRecord needs no healing: that is Muster's to do.
func publishBadRecord(ctx context.Context, r *run, t target) (func() error, error) {
	addresses, err := r.stack.addresses(ctx, natsNetwork, t)
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(addresses[0] + natsPort)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	stream, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	record := pick(r.dice, badRecords)
	return func() error { return nil }, persist(ctx, func() error {
		attempt, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		_, err := stream.Publish(attempt, record[0], []byte(record[1]))
		return err
	})
}

// flipBits damages the servers' disks while they are down, each in other places. Healing only starts them again.
func flipBits(ctx context.Context, r *run, t target) (func() error, error) {
	restart, err := signal("KILL")(ctx, r, t)
	err = errors.Join(err, r.stack.each(ctx, t, "wait"))
	for _, server := range t {
		err = errors.Join(err, r.stack.inPods(ctx, target{server}, "flip", fmt.Sprint("--seed=", r.dice.Uint64())))
	}
	return restart, err
}

// flippedBits is how many a disk suffers at once.
const flippedBits = 8

// flip gives every byte of every file in a directory the same chance.
func flip(dir string, dice *rand.Rand) error {
	var files []string
	var contents [][]byte
	total := 0
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		files, contents, total = append(files, path), append(contents, content), total+len(content)
		return err
	})
	if err != nil || total == 0 {
		return errors.Join(err, fmt.Errorf("found nothing to damage in %s", dir))
	}
	for range flippedBits {
		file, at := 0, dice.IntN(total)
		for ; at >= len(contents[file]); file++ {
			at -= len(contents[file])
		}
		contents[file][at] ^= 1 << dice.IntN(8)
		err = errors.Join(err, os.WriteFile(files[file], contents[file], 0o600))
	}
	return err
}
