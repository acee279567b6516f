package python

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// heap is a process's memory, from address 0.
type heap []byte

func (h *heap) read(address uint64, into []byte) bool {
	return address > 0 && address < uint64(len(*h)) && copy(into, (*h)[address:]) == len(into)
}

func (h *heap) object(kind uint64) uint64 {
	address := uint64(len(*h))
	*h = append(*h, make([]byte, 512)...)
	h.put(address+typeAt, kind)
	return address
}

func (h *heap) put(address, value uint64) { binary.LittleEndian.PutUint64((*h)[address:], value) }

// stopped returns a thread that is in f, of f.py, at an offset.
func stopped(minor uint64, table []byte, offset int) (*Reader, *heap) {
	h := &heap{}
	h.object(0)
	r := NewReader(Interpreter{Minor: minor, Thread: h.object(0), CodeType: 1, TextType: 2, BytesType: 3}, h.read)
	link, frame, code, lines := h.object(0), h.object(0), h.object(r.CodeType), h.object(r.BytesType)
	if h.put(r.Thread+r.current, frame); minor == 11 || minor == 12 {
		h.put(r.Thread+r.current, link)
		h.put(link+r.inCFrame, frame)
	}
	h.put(frame+r.code, code)
	switch minor {
	case 9:
		h.put(frame+r.instruction, uint64(offset))
	case 10:
		h.put(frame+r.instruction, uint64(offset/2))
	default:
		h.put(frame+r.instruction, code+r.bytecode+uint64(offset))
	}
	h.put(code+r.firstLine, 1)
	h.put(code+r.lines, lines)
	h.put(lines+lengthAt, uint64(copy((*h)[lines+bytesAt:], table)))
	for field, text := range map[uint64]string{r.name: "f", r.file: "f.py"} {
		object := h.object(r.TextType)
		h.put(code+field, object)
		h.put(object+textStateAt, 0b1100100)
		h.put(object+lengthAt, uint64(copy((*h)[object+r.asciiText:], text)))
	}
	return r, h
}

func frames(r *Reader) (shown []string, ok bool) {
	_, ok = r.Walk(8, func(f *Frame) bool {
		shown = append(shown, fmt.Sprintf("%s %s:%d", f.Function, f.File, f.Line))
		return true
	})
	return shown, ok
}

// Each version compiled one function, and gave its table and the offsets at which its lines start.
func TestLinesAreThoseThatPythonGives(t *testing.T) {
	for _, version := range []struct {
		minor  uint64
		table  string
		starts [][2]int
	}{
		{9, "00010801087f004a060102ff0802",
			[][2]int{{0, 2}, {8, 3}, {16, 204}, {22, 205}, {24, 204}, {32, 206}}},
		{10, "08010801007f064a020108ff0402",
			[][2]int{{0, 2}, {8, 3}, {16, 204}, {22, 205}, {24, 204}, {32, 206}}},
		{11, "8000d80809884189058041d80d0ef0004a03050ff0004a03050f8801f0520600090a8d518871d80c0df103010e0ff400010e0ff10001090f88018801e00b0c8048",
			[][2]int{{0, 1}, {2, 2}, {12, 3}, {20, 204}, {36, 205}, {38, 204}, {60, 206}}},
		{14, "8000d8080988418d058041db0d0e8801f0520600090a8c518871d80c0df303010e0ff50001090f8a01f15306000e0ff05606000c0d8048",
			[][2]int{{0, 1}, {2, 2}, {20, 3}, {30, 204}, {44, 205}, {46, 204}, {72, 3}, {76, 206}}},
	} {
		table, _ := hex.DecodeString(version.table)
		for i, start := range version.starts {
			last := start[0]
			if i+1 < len(version.starts) {
				last = version.starts[i+1][0] - 2
			}
			for offset := start[0]; offset <= last; offset += 2 {
				r, _ := stopped(version.minor, table, offset)
				if got, ok := frames(r); !ok || !slices.Equal(got, []string{fmt.Sprint("f f.py:", start[1])}) {
					t.Errorf("3.%d at %d: got %q, %v; want line %d", version.minor, offset, got, ok, start[1])
				}
			}
		}
	}
}

func TestAnObjectOfAnotherTypeSpoilsTheStack(t *testing.T) {
	for i := range 3 {
		r, _ := stopped(13, nil, 0)
		*[]*uint64{&r.CodeType, &r.TextType, &r.BytesType}[i] = 4
		if got, ok := frames(r); ok || got != nil {
			t.Errorf("type %d: got %q, %v", i, got, ok)
		}
	}
}

func TestDamagedMemoryIsReadWithinBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		r, h := stopped(9+random.Uint64N(6), []byte{0xf1, 0x7f, 0x7f}, 2)
		for range 30 {
			h.put(8*random.Uint64N(uint64(len(*h)/8)), []uint64{random.Uint64(), 512 * random.Uint64N(8)}[random.IntN(2)])
		}
		if got, _ := frames(r); len(got) > 8 || slices.ContainsFunc(got, func(frame string) bool { return len(frame) > 9*longestText }) {
			t.Fatalf("got %q", got)
		}
	}
}

func TestAnUnknownVersionIsNotRead(t *testing.T) {
	for _, minor := range []uint64{8, 15} {
		if NewReader(Interpreter{Minor: minor}, nil) != nil {
			t.Errorf("3.%d has a reader", minor)
		}
	}
}
