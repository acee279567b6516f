package gather

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"
)

// tree is a rank's place in a binomial tree. A subtree holds consecutive ranks,
// so a rank followed by its children's subtrees is in rank order.
type tree struct {
	Transport
	parent   int // -1 at the root
	children []int
	span     int // the ranks of the subtree
}

func newTree(t Transport) tree {
	node := tree{Transport: t, parent: -1, span: 1}
	if t == nil {
		return node
	}
	rank := t.Rank()
	if rank > 0 {
		node.parent = rank & (rank - 1)
	}
	for step := 1; rank&step == 0 && rank+step < t.Size(); step *= 2 {
		node.children = append(node.children, rank+step)
		node.span = min(2*step, t.Size()-rank)
	}
	return node
}

func (t tree) root() bool { return t.parent < 0 }

// attempt turns a panic into an error. Whatever may panic runs under it, since
// a rank that left the protocol would make all others wait for ever.
func attempt(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return step()
}

// encode returns a message even on failure: one that decode rejects.
func encode(value any) []byte {
	var buffer bytes.Buffer
	if attempt(func() error { return gob.NewEncoder(&buffer).Encode(value) }) != nil {
		return []byte{0}
	}
	return buffer.Bytes()
}

func decode(message []byte, value any) error {
	return attempt(func() error { return gob.NewDecoder(bytes.NewReader(message)).Decode(value) })
}

func (t tree) send(to int, message []byte) error {
	return attempt(func() error { return t.Send(to, message) })
}

func (t tree) receive(from int) (message []byte, err error) {
	err = attempt(func() error {
		message, err = t.Receive(from)
		return err
	})
	return message, err
}

// reduce takes a value from each child, in rank order, and then sends own to the
// parent. take is told of a value that did not arrive whole.
func reduce[T any](t tree, own *T, take func(child int, value *T, err error)) {
	for _, child := range t.children {
		value := new(T)
		message, err := t.receive(child)
		if err == nil {
			err = decode(message, value)
		}
		take(child, value, err)
	}
	if !t.root() {
		_ = t.send(t.parent, encode(own)) // only the parent could be told, and it sees the failure itself
	}
}

// spread gives the root's value to all. A rank that it does not reach has the zero value.
func spread[T any](t tree, value T) T {
	var message []byte
	if t.root() {
		if len(t.children) > 0 {
			message = encode(value)
		}
	} else {
		var zero T
		var err error
		value = zero
		if message, err = t.receive(t.parent); err != nil || decode(message, &value) != nil {
			value, message = zero, []byte{0}
		}
	}
	for _, child := range slices.Backward(t.children) { // the largest subtree first
		_ = t.send(child, message) // as in reduce
	}
	return value
}
