package anonymize

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
)

// word is a name, or one of the parts that other characters divide a text into.
var word = regexp.MustCompile(`[A-Za-z0-9.-]+|[^\x00-\x7f]+`)

// alphabet replaces words with others that the cores cannot tell from them. Cores break ties by the order and the
// length of names, so both are kept: words that start alike still do, and where they part, their letters keep their order.
type alphabet struct {
	// kept says of every word whether it stays as it is.
	kept    map[string]bool
	renamed map[string]string
}

func (a *alphabet) learn(text string, keep bool) {
	for _, w := range word.FindAllString(text, -1) {
		a.kept[w] = a.kept[w] || keep || isNumber(w)
	}
}

var isNumber = regexp.MustCompile(`^-?[0-9]+$`).MatchString

// stays reports whether a word keeps one of its characters. A UID stays at the end of a name too, so that
// a PodGroup named JOB-UID is still its job's: the start is renamed as the job is, since they start alike.
func (a *alphabet) stays(w string, index int) bool {
	const uidLength = len("00000000-0000-0000-0000-000000000000")
	uidStart := len(w) - uidLength
	return a.kept[w] || (uidStart > 0 && index >= uidStart && a.kept[w[uidStart:]])
}

func (a *alphabet) rename(text string) string {
	return word.ReplaceAllStringFunc(text, func(w string) string { return a.renamed[w] })
}

// draw picks new words for all that it has learnt.
func (a *alphabet) draw() {
	a.renamed = make(map[string]string, len(a.kept))
	a.drawRest(slices.Sorted(maps.Keys(a.kept)), nil)
}

// branch is the words that have the same next character.
type branch struct {
	words    []string
	from, to byte
	kept     bool
}

// drawRest takes sorted words that start alike, and what that start has become.
func (a *alphabet) drawRest(words []string, start []byte) {
	var branches []branch
	for _, w := range words {
		if len(w) == len(start) {
			a.renamed[w] = string(start)
			continue
		}
		if next := w[len(start)]; len(branches) == 0 || branches[len(branches)-1].from != next {
			branches = append(branches, branch{from: next, to: next})
		}
		last := &branches[len(branches)-1]
		last.words = append(last.words, w)
		last.kept = last.kept || a.stays(w, len(start))
	}
	for _, class := range [][2]byte{{'0', '9'}, {'A', 'Z'}, {'a', 'z'}} {
		drawClass(branches, class[0], class[1])
	}
	for _, b := range branches {
		if b.from > 0x7f && !b.kept {
			b.to = '?' // no name has such a character; only free text does
		}
		a.drawRest(b.words, append(start, b.to))
	}
}

// drawClass gives new characters to the branches from first to last. Those of kept words stay, and divide the rest.
func drawClass(branches []branch, first, last byte) {
	var free []*branch
	for i := range branches {
		if b := &branches[i]; b.from >= first && b.from <= last && b.kept {
			drawBetween(free, first, b.from-1)
			free, first = nil, b.from+1
		} else if b.from >= first && b.from <= last {
			free = append(free, b)
		}
	}
	drawBetween(free, first, last)
}

// drawBetween counts digits up from the lowest, so that worker-0 to worker-7 keep their numbers.
func drawBetween(branches []*branch, first, last byte) {
	if len(branches) == 0 {
		return
	}
	picks := rand.Perm(int(last-first) + 1)
	if last > '9' {
		picks = picks[:len(branches)]
	}
	slices.Sort(picks)
	for i, b := range branches {
		b.to = first + byte(picks[i])
	}
}
