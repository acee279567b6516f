package sampler

import (
	"encoding/binary"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"goipm/internal/perfevent"
	"goipm/modules/sampler/unwind"
	"goipm/record/statefile"
)

const (
	// What a sample has besides its copy of the stack.
	usualRest   = 256
	largestRest = 8*deepest + 256

	smallestRing = 16 << 10
	largestRing  = 256 << 10 // half of what a user may lock for each CPU
)

// ring is one thread's buffer. The kernel keeps it from a forked child.
type ring struct {
	plan
	mapping []byte
	page    *unix.PerfEventMmapPage
	data    []byte
	fd      int // if the plan wakes
}

func sampleAttr(code perfevent.Code, p plan) unix.PerfEventAttr {
	attr := code.Attr()
	attr.Sample = uint64(p.period)
	if !code.IsSoftware() {
		attr.Sample = uint64(time.Second / p.period)
		attr.Bits |= unix.PerfBitFreq
	}
	attr.Bits |= unix.PerfBitUseClockID | unix.PerfBitExcludeCallchainKernel
	attr.Clockid = unix.CLOCK_MONOTONIC
	attr.Sample_type = unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_READ | unix.PERF_SAMPLE_CALLCHAIN |
		unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER
	attr.Read_format = unix.PERF_FORMAT_TOTAL_TIME_ENABLED
	if p.wakes {
		attr.Wakeup = 1
	}
	attr.Sample_stack_user = uint32(p.copy)
	attr.Sample_regs_user = 0b111 << 6 // BP, SP and IP
	if runtime.GOARCH == "arm64" {
		attr.Sample_regs_user = 0b1111 << 29 // X29, LR, SP and PC
	}
	return attr
}

func openRing(code perfevent.Code, p plan, tid int) (*ring, error) {
	attr, page := sampleAttr(code, p), os.Getpagesize()
	fd, mapping, err := perfevent.OpenMapped(&attr, tid, -1, page+p.size)
	if err != nil {
		return nil, err
	}
	if !p.wakes {
		_ = unix.Close(fd)
	}
	return &ring{p, mapping, statefile.As[unix.PerfEventMmapPage](mapping), mapping[page:], fd}, nil
}

func (r *ring) close() { _ = unix.Munmap(r.mapping) }

func (r *ring) head() uint64 { return atomic.LoadUint64(&r.page.Data_head) }

// waiting returns how many bytes have been written up to head, and not been read.
func (r *ring) waiting(head uint64) int { return int(head - r.page.Data_tail) }

func (r *ring) skipTo(head uint64) { atomic.StoreUint64(&r.page.Data_tail, head) }

// next copies the oldest record before head into buffer, and returns its kind and body; 0 if there is none.
func (r *ring) next(head uint64, buffer []byte) (kind uint32, body []byte) {
	const headerSize = 8
	if r.waiting(head) < headerSize {
		return 0, nil
	}
	tail := r.page.Data_tail
	at := tail % uint64(len(r.data)) // a multiple of 8, so the header is in one piece
	kind, size := binary.NativeEndian.Uint32(r.data[at:]), int(binary.NativeEndian.Uint16(r.data[at+6:]))
	if size < headerSize || size > r.waiting(head) {
		r.skipTo(head)
		return 0, nil
	}
	buffer = buffer[:min(size, len(buffer))]
	copy(buffer[copy(buffer, r.data[at:]):], r.data)
	r.skipTo(tail + uint64(size))
	return kind, buffer[headerSize:]
}

// sample is a PERF_RECORD_SAMPLE.
type sample struct {
	unwind.Sample
	nanos   int64  // on CLOCK_MONOTONIC
	enabled uint64 // the thread's nanoseconds on a CPU so far
}

// parse refers to body, which must be aligned.
func (s *sample) parse(body []byte) {
	words := statefile.Slice[uint64](body)
	take := func(n uint64) (taken []uint64) {
		n = min(n, uint64(len(words)))
		taken, words = words[:n], words[n:]
		return taken
	}
	one := func() uint64 {
		if word := take(1); len(word) == 1 {
			return word[0]
		}
		return 0
	}
	*s = sample{nanos: int64(one())}
	one() // the count
	s.enabled = one()
	if chain := take(one()); len(chain) > 2 {
		s.Chain = chain[2:] // after the mark of user mode and the instruction itself
	}
	if one() != unix.PERF_SAMPLE_REGS_ABI_64 {
		return
	}
	if s.FP = one(); runtime.GOARCH == "arm64" {
		s.LR = one()
	}
	s.SP, s.PC = one(), one()
	size := one()
	stack := body[len(body)/8*8-8*len(words):]
	take(size / 8)
	s.Stack = stack[:min(one(), size, uint64(len(stack)))]
}
