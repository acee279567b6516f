package gather

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
)

// write puts the ranks' parts in the file, in rank order. file is nil, and the
// error tells nothing, except on the root.
func write(node tree, o *order, own []byte, file *draft) error {
	if o.Writer == parallel {
		return writeParallel(node, o.Path, own, file)
	}
	return writeSerial(node, own, file)
}

// blockSize is how much a rank collects before it passes it on.
const blockSize = 256 << 10

// A block's last byte says what follows it.
const (
	moreFollows = iota
	endsWhole
	endsBroken
)

var errLost = errors.New("a message between the ranks was lost")

// writeSerial streams the parts up the tree. A rank sends a block only when
// asked, so that none piles up in MPI's buffers, and the root talks to a few
// children, not to every rank.
func writeSerial(node tree, own []byte, file *draft) error {
	var failure error
	block := own
	pass := func(state byte) {
		if node.root() {
			failure = cmp.Or(failure, file.append(block))
		} else {
			_, err := node.receive(node.parent)
			failure = cmp.Or(failure, err, node.send(node.parent, append(block, state)))
		}
		block = block[:0]
	}
	for _, child := range node.children {
		for state := byte(moreFollows); state == moreFollows; {
			if len(block) >= blockSize {
				pass(moreFollows)
			}
			var next []byte
			if next, state = pull(node, child); state == endsBroken {
				failure = cmp.Or(failure, errLost)
			}
			block = append(block, next...)
		}
	}
	if failure != nil {
		pass(endsBroken)
	} else {
		pass(endsWhole)
	}
	return failure
}

func pull(node tree, child int) (block []byte, state byte) {
	if node.send(child, []byte{0}) != nil {
		return nil, endsBroken
	}
	block, err := node.receive(child)
	if err != nil || len(block) == 0 {
		return nil, endsBroken
	}
	return block[:len(block)-1], block[len(block)-1]
}

// tally is what a subtree reports to the parallel writer.
type tally struct {
	Size    int64
	Limit   int64 // the lowest ulimit -f
	Failure string
}

// total sums up the subtree, and returns the size of each child's as well.
func total(node tree, own tally, failure error) (tally, []int64) {
	if failure != nil {
		own.Failure = cause(failure).Error()
	}
	var sizes []int64
	reduce(node, &own, func(_ int, child *tally, err error) {
		if err != nil {
			child.Failure = errLost.Error()
		}
		sizes = append(sizes, child.Size)
		own = tally{own.Size + child.Size, min(own.Limit, child.Limit), cmp.Or(own.Failure, child.Failure)}
	})
	return own, sizes
}

func writeParallel(node tree, path string, own []byte, file *draft) error {
	// An MPI_File_open that fails on only some ranks can hang, so all look first.
	_, err := os.Stat(path)
	if err != nil {
		err = fmt.Errorf("not every host sees the folder: %s", cause(err).Error())
	}
	all, sizes := total(node, tally{Size: int64(len(own)), Limit: fileSizeLimit()}, err)
	if all.Failure == "" && all.Size > all.Limit {
		all.Failure = errTooLarge.Error()
	}
	offset := place(node, all.Failure == "", int64(len(own)), sizes)
	if offset < 0 {
		return errors.New(all.Failure)
	}
	err = attempt(func() error { return node.WriteAt(path, offset, own) })
	if done, _ := total(node, tally{}, err); done.Failure != "" {
		return errors.New(done.Failure)
	}
	if node.root() {
		file.size = all.Size
	}
	return nil
}

// place hands each rank the offset of its part, or -1 if the root does not proceed.
func place(node tree, proceed bool, own int64, sizes []int64) int64 {
	offset := int64(-1)
	if !node.root() {
		if message, err := node.receive(node.parent); err == nil && len(message) == 8 {
			offset = int64(binary.BigEndian.Uint64(message))
		}
	} else if proceed {
		offset = 0
	}
	next := offset + own
	for i, child := range node.children {
		if offset < 0 {
			next = -1
		}
		_ = node.send(child, binary.BigEndian.AppendUint64(nil, uint64(next))) // as in reduce
		next += sizes[i]
	}
	return offset
}
