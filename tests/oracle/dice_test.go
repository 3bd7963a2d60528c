package oracle

import (
	"math/rand/v2"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// some returns so many different choices.
func some[T any](d dice, count int, choices ...T) (picked []T) {
	for _, i := range d.Perm(len(choices))[:count] {
		picked = append(picked, choices[i])
	}
	return picked
}

// deletion returns a deletion timestamp once in n times.
func (d dice) deletion(n int) *metav1.Time {
	if d.oneIn(n) {
		return &metav1.Time{Time: time.Unix(1, 0)}
	}
	return nil
}
