package simtest

import (
	"flag"
	"iter"
)

var (
	seedCount = flag.Uint64("seeds", 0, "how many seeds each property test plays (default a quick number)")
	firstSeed = flag.Uint64("first-seed", 0, "the first of them")
)

// Seeds yields the seeds of a property test: the first few, or those that -seeds and -first-seed ask for.
func Seeds(quick uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		if *seedCount > 0 {
			quick = *seedCount
		}
		for seed := *firstSeed; seed < *firstSeed+quick && yield(seed); {
			seed++
		}
	}
}
