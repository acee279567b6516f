// Package unwind turns what the kernel saves with a sample into callers that
// are certain. The kernel follows the frame pointer even through code that has
// none, which skips callers and invents others. So each step is checked against
// the unwind tables in memory, and a stack ends where a step cannot be.
package unwind

import "encoding/binary"

// Sample is a thread's state at one instant.
type Sample struct {
	PC, SP, FP uint64
	LR         uint64   // aarch64's link register; 0 elsewhere
	Stack      []byte   // a copy of the memory from SP on
	Chain      []uint64 // the return addresses that the kernel found by following FP

	// Reach is set by Walk: the bytes of Stack that it used, or would have gone on with.
	Reach int
	// Stranger is set by Walk: the caller at which it stopped for want of a rule, or 0.
	Stranger uint64
}

// longestCopy is about what the kernel can put into a sample.
const longestCopy = 62 << 10

func (s *Sample) load(address uint64) (uint64, bool) {
	at := address - s.SP
	if at < longestCopy {
		s.Reach = max(s.Reach, int(at)+8)
	}
	if len(s.Stack) >= 8 && at <= uint64(len(s.Stack)-8) {
		return binary.LittleEndian.Uint64(s.Stack[at:]), true
	}
	return 0, false
}

// Rule says how to get from one instruction to its function's caller.
type Rule struct {
	Function uint64 // where the function starts; 0 if it has no table

	base      base // the frame address is the caller's stack pointer: base plus offset
	offset    int64
	fp, ra    saved
	outermost bool
	// bare says that the table has no word on the function. So it is for a true leaf, and for assembly whose author wrote none.
	bare bool
}

type base uint8

const (
	unknownBase base = iota
	stackPointer
	framePointer
	realigned // GCC aligned the stack for vectors, and then made a frame record; the frame address is kept at offset from that
)

// saved says where the caller's value of a register is.
type saved struct {
	how    keeping
	offset int64 // from the frame address
}

type keeping uint8

const (
	unchanged keeping = iota
	onStack
	atFramePointer
	undefined
	elsewhere
)

// walker is a frame's registers, as far as they are known: 0 stands for unknown.
type walker struct {
	*Sample
	sp, fp, lr uint64
	// chain starts with the return address in the frame record that the frame
	// pointer points to. It is nil once the kernel's walk has gone astray.
	chain []uint64
}

// Walk appends the sampled instruction and its callers' call instructions to
// stack, as far as it has capacity. cut says that there are further callers.
func Walk(s *Sample, rules func(pc uint64) Rule, stack []uint64) (_ []uint64, cut bool) {
	stack, cut = walk(s, rules, stack)
	// What lies on top of an assembly kernel's stack may be an old return address. A walk from that soon ends.
	const convincing = 5
	if cut && len(stack) < convincing && rules(s.PC).bare {
		stack = stack[:1]
	}
	return stack, cut
}

func walk(s *Sample, rules func(pc uint64) Rule, stack []uint64) (_ []uint64, cut bool) {
	w := walker{Sample: s, sp: s.SP, fp: s.FP, lr: s.LR, chain: s.Chain}
	rule := rules(s.PC)
	s.Stranger = 0
	for stack = append(stack, s.PC); !rule.outermost; {
		const addressBits = 1<<48 - 1 // aarch64 signs return addresses in the rest
		returnAddress := w.step(rule) & addressBits
		if returnAddress == 0 || len(stack) == cap(stack) {
			return stack, true
		}
		if rule = rules(returnAddress - 1); rule.Function == 0 {
			s.Stranger = returnAddress - 1
			return stack, true
		}
		stack = append(stack, returnAddress-1)
	}
	return stack, false
}

// step moves to the caller's frame and returns the return address, or 0.
func (w *walker) step(rule Rule) (returnAddress uint64) {
	var frame uint64
	switch {
	case rule.base == stackPointer && w.sp != 0:
		frame = w.sp + uint64(rule.offset)
	case rule.base == framePointer && w.fp != 0:
		frame = w.fp + uint64(rule.offset)
	case rule.base == realigned && rule.fp.how == atFramePointer && w.fp != 0:
		frame, _ = w.load(w.fp + uint64(rule.offset))
	}
	if w.pointsToRecord(rule, frame) {
		returnAddress = w.followRecord()
	} else if frame != 0 {
		returnAddress = w.restore(rule, frame)
	}
	w.sp, w.lr = frame, 0
	return returnAddress
}

// pointsToRecord reports whether the frame pointer points to where this very
// function keeps its caller's frame pointer and its return address.
func (w *walker) pointsToRecord(rule Rule, frame uint64) bool {
	switch {
	case rule.base == realigned:
		return rule.fp.how == atFramePointer
	case rule.fp.how != onStack || rule.ra.how != onStack || rule.ra.offset != rule.fp.offset+8:
		return false
	case rule.base == framePointer:
		return rule.offset+rule.fp.offset == 0
	}
	return frame != 0 && w.fp == frame+uint64(rule.fp.offset)
}

func (w *walker) followRecord() uint64 {
	returnAddress, _ := w.load(w.fp + 8)
	w.fp, _ = w.load(w.fp)
	if len(w.chain) > 0 {
		returnAddress, w.chain = w.chain[0], w.chain[1:]
	}
	return returnAddress
}

// restore steps over a function without a frame record, by the copy of the stack.
func (w *walker) restore(rule Rule, frame uint64) (returnAddress uint64) {
	switch at := frame + uint64(rule.fp.offset); {
	case rule.fp.how == unchanged:
	case rule.fp.how == onStack && at < w.sp: // the epilogue has popped it
	case rule.fp.how == onStack:
		theirs, ok := w.load(at)
		if !ok || theirs != w.fp {
			w.chain = nil
		}
		w.fp = theirs
	default:
		w.fp, w.chain = 0, nil
	}
	switch rule.ra.how {
	case onStack:
		returnAddress, _ = w.load(frame + uint64(rule.ra.offset))
	case unchanged:
		returnAddress = w.lr
	default:
	}
	return returnAddress
}
