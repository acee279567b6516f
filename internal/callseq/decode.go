package callseq

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"goipm/record/event"
)

// ErrDamaged is returned for a code that no Encoder wrote.
var ErrDamaged = errors.New("the sequence is damaged")

// Decoder gives the symbols of a code, in a fixed amount of memory and in bounded time for each.
type Decoder struct {
	code      bytes.Reader
	open      Tail
	positions [levels]uint32
	windows   windows
}

// NewDecoder reads a code that has been ended with its Tail.
func NewDecoder(code []byte) *Decoder {
	d := &Decoder{}
	d.code.Reset(code)
	return d
}

// Next returns the next symbol, or io.EOF.
func (d *Decoder) Next() (Symbol, error) { return d.next(0) }

func (d *Decoder) next(level int) (s Symbol, err error) {
	if level == levels {
		return d.read()
	}
	ring, open := d.windows.of(level), &d.open[level]
	if open.Length == 0 {
		if s, err = d.next(level + 1); err != nil {
			return s, err
		}
		if int(s.role()) == firstCopy+level {
			if open.Back, open.Length = s.head>>32-1, s.value; open.Back >= uint64(len(ring)) || open.Length == 0 {
				return s, ErrDamaged
			}
		}
	}
	at := int(d.positions[level])
	if open.Length > 0 {
		s = ring[(at-1-int(open.Back))&(len(ring)-1)]
		open.Length--
	}
	ring[at&(len(ring)-1)] = s
	d.positions[level]++
	return s, nil
}

func (d *Decoder) read() (s Symbol, err error) {
	first, err := d.code.ReadByte()
	if err != nil {
		return s, io.EOF
	}
	number := func(most uint64) uint64 {
		n, failed := binary.ReadUvarint(&d.code)
		if failed != nil || n > most {
			err = ErrDamaged
		}
		return n
	}
	switch s.head = uint64(first); {
	case s.role() < event.Completes:
		s.head |= number(math.MaxUint16) << 16
		peer := number(math.MaxUint32)
		s.head |= (peer>>1 ^ -(peer & 1)) << 32
	case s.role() >= firstCopy && s.role() < firstCopy+levels:
		s.head |= number(wide) << 32
	default:
		return s, ErrDamaged
	}
	s.value = number(math.MaxUint64)
	return s, err
}
