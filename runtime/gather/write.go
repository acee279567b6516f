package gather

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/bits"
	"slices"

	"goipm/internal/atomicfile"
)

// write puts the ranks' parts in the file, in rank order. file is nil, and the
// error tells nothing, except on the root.
func write(node tree, o *order, own []byte, file *draft) error {
	if o.Writer == parallel {
		return writeParallel(node, writerOf(node, o, file), own, file)
	}
	if !node.root() {
		return stream(node, node.children, own, blockSize, node.passUp)
	}
	return stream(node, node.children, own, pieceSize, writerOf(node, o, file).from(&file.size))
}

// A writer writes a piece of the log.
type writer func(offset int64, piece []byte) error

func writerOf(node tree, o *order, file *draft) writer {
	if o.Writer != parallel {
		return file.writeAt
	}
	return func(offset int64, piece []byte) error {
		if offset+int64(len(piece)) > fileSizeLimit() {
			return errTooLarge
		}
		err := attempt(func() error { return node.WriteAt(o.Path, offset, piece) })
		if errors.Is(err, fs.ErrNotExist) {
			return errors.New("not every host sees the folder")
		}
		return err
	}
}

// from returns a sink that writes at offset, and moves it on. It writes nothing more after a failure.
func (w writer) from(offset *int64) sink {
	return func(piece []byte, _ byte, failure error) error {
		if failure != nil || len(piece) == 0 {
			return nil
		}
		*offset += int64(len(piece))
		return w(*offset-int64(len(piece)), piece)
	}
}

const (
	blockSize = 256 << 10 // how much a rank collects before it passes it on
	pieceSize = 2 << 20   // and before it writes

	// The parallel writer's ranks each write for a subtree, of at least fewestPerWriter ranks.
	mostWriters     = 32
	fewestPerWriter = 4
)

// A block's last byte says what follows it.
const (
	moreFollows = iota
	endsWhole
	endsBroken
)

var errLost = errors.New("a message between the ranks was lost")

// A sink takes a block, of which it keeps nothing. failure is the first so far.
type sink func(block []byte, state byte, failure error) error

// passUp sends a block only when asked, so that none piles up in MPI's buffers.
func (t tree) passUp(block []byte, state byte, _ error) error {
	_, err := t.receive(t.parent)
	return cmp.Or(err, t.send(t.parent, append(block, state)))
}

// stream gives the sink the rank's own part and then those of the children's
// subtrees, in blocks of about the given size. So a rank talks to a few children, not to every rank.
func stream(node tree, children []int, own []byte, size int, pass sink) error {
	var failure error
	block := own
	for _, child := range children {
		for state := byte(moreFollows); state == moreFollows; {
			if len(block) >= size {
				failure = cmp.Or(failure, pass(block, moreFollows, failure))
				block = block[:0]
			}
			var next []byte
			if next, state = pull(node, child); state == endsBroken {
				failure = cmp.Or(failure, errLost)
			}
			block = append(block, next...)
		}
	}
	if failure != nil {
		return cmp.Or(failure, pass(block, endsBroken, failure))
	}
	return pass(block, endsWhole, nil)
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
	Failure string
}

// total sums up the subtree, and returns the size of each child's as well.
func total(node tree, size int64, failure error) (tally, []int64) {
	own := tally{Size: size}
	if failure != nil {
		own.Failure = atomicfile.Cause(failure).Error()
	}
	var sizes []int64
	reduce(node, &own, func(_ int, child *tally, err error) {
		if err != nil {
			child.Failure = errLost.Error()
		}
		sizes = append(sizes, child.Size)
		own = tally{own.Size + child.Size, cmp.Or(own.Failure, child.Failure)}
	})
	return own, sizes
}

// ranksPerWriter is a power of two, so that a writer's ranks are a subtree.
func ranksPerWriter(ranks int) int {
	return max(1<<bits.Len(uint((ranks-1)/mostWriters)), fewestPerWriter)
}

// writeParallel has a few ranks each write the parts of those that follow it, as the serial writer's root does for all.
func writeParallel(node tree, write writer, own []byte, file *draft) error {
	all, sizes := total(node, int64(len(own)), nil)
	offset := place(node, all.Failure == "", int64(len(own)), sizes)
	if offset < 0 {
		return errors.New(all.Failure)
	}
	var err error
	if span := ranksPerWriter(node.Size()); node.Rank()%span != 0 {
		err = stream(node, node.children, own, blockSize, node.passUp)
	} else {
		served := slices.DeleteFunc(slices.Clone(node.children), func(child int) bool { return child%span == 0 })
		err = stream(node, served, own, pieceSize, write.from(&offset))
	}
	if done, _ := total(node, 0, err); done.Failure != "" {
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
