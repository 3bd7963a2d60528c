package cluster

import "iter"

// Set is a set whose zero value is ready for use. A core must sort one before its order can matter.
type Set[T comparable] map[T]struct{}

// Add puts items into the set.
func (s *Set[T]) Add(items ...T) {
	for _, item := range items {
		if *s == nil {
			*s = Set[T]{}
		}
		(*s)[item] = struct{}{}
	}
}

// AddAll puts another set's items into the set.
func (s *Set[T]) AddAll(other Set[T]) {
	for item := range other {
		s.Add(item)
	}
}

// Has reports whether an item is in the set.
func (s Set[T]) Has(item T) bool {
	_, found := s[item]
	return found
}

// Index is a set of values for each key. It keeps no empty sets.
type Index[K, V comparable] map[K]Set[V]

// Add files a value under a key.
func (x Index[K, V]) Add(key K, value V) {
	set := x[key]
	set.Add(value)
	x[key] = set
}

// Remove takes a value from under a key.
func (x Index[K, V]) Remove(key K, value V) {
	delete(x[key], value)
	if len(x[key]) == 0 {
		delete(x, key)
	}
}

// Counts is a number for each key. It keeps no zeros, and its zero value is ready for use.
type Counts[K comparable] map[K]int

// Add changes a key's number by so much.
func (c *Counts[K]) Add(key K, change int) {
	if *c == nil {
		*c = Counts[K]{}
	}
	if (*c)[key] += change; (*c)[key] == 0 {
		delete(*c, key)
	}
}

// Where lists the items that are wanted, in the order in which they come.
func Where[T any](items iter.Seq[T], wanted func(T) bool) (list []T) {
	for item := range items {
		if wanted(item) {
			list = append(list, item)
		}
	}
	return list
}
