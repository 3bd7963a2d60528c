package core

import (
	"fmt"
	"runtime/debug"
)

// PanicError is a fault in Muster's own code.
type PanicError struct {
	Value string
	Stack []byte
}

func (p *PanicError) Error() string { return "panic: " + p.Value }

// Contain calls a function, and returns a *PanicError if it panics.
func Contain(call func()) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: fmt.Sprint(value), Stack: debug.Stack()}
		}
	}()
	call()
	return nil
}
