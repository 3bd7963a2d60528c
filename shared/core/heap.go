package core

// Heap lets container/heap keep a slice in order, with the item that comes before all others at index 0.
type Heap[T interface{ Before(T) bool }] []T

func (h *Heap[T]) Len() int           { return len(*h) }
func (h *Heap[T]) Less(i, j int) bool { return (*h)[i].Before((*h)[j]) }
func (h *Heap[T]) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *Heap[T]) Push(item any)      { *h = append(*h, item.(T)) }

// Pop returns nothing, which saves an allocation. Read the item at index 0 first.
func (h *Heap[T]) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
