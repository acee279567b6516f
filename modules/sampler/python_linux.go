package sampler

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"
	"unsafe"

	"goipm/modules/sampler/python"
	"goipm/modules/sampler/unwind"
	"goipm/record/event"
	"goipm/report/profile"
)

const (
	// The watcher wakes for every sample of Python, which costs too much at higher rates.
	highestPythonRate = 1000
	// So many lines stand for themselves. Later ones stand for their functions, while there is room for those.
	exactLines, mostLines = 1024, 4096

	// A thread's Python stack stands for a sample if the thread has computed no more than briefly since, or if it is
	// recent and the thread still computes. Otherwise a function that sleeps would get the time of the one before it.
	briefly = 200 * time.Microsecond
	recent  = 5 * time.Millisecond
)

// pythonThread is the main thread's interpreter. A sample has only the native stack, so the watcher reads Python's
// as soon after the sample as it can.
type pythonThread struct {
	*python.Reader
	tid   int
	cache unwind.Cache
	sites map[string]uint64 // by line, function and file
	key   []byte
	stack [deepest]uint64
	live  [512]byte
}

// Signal implements modules.Signaller. The value is the address of the calling thread's python.Interpreter.
func (r *recorder) Signal(t *event.Thread, value int64) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	var found python.Interpreter
	if r.rate == 0 || r.rate > highestPythonRate || r.filtered || r.cannotFollow || t == nil || r.process.NameSite == nil {
		return 0
	}
	memory := ownMemory()
	if !memory(uint64(value), unsafe.Slice((*byte)(unsafe.Pointer(&found)), unsafe.Sizeof(found))) {
		return 0
	}
	p := &pythonThread{tid: int(t.Tid), cache: unwind.NewCache(memory), sites: map[string]uint64{}}
	if p.Reader = python.NewReader(found, p.cache.Read); p.Reader != nil {
		r.python = p
	}
	return 0
}

// followsPython reports whether the watcher should wake for each of a stream's samples.
func (r *recorder) followsPython(s *stream) bool {
	return r.python != nil && r.follower.able && s.tid == r.python.tid && s.slot != nil
}

// withPython returns the sample's stack with Python's functions in the place of the interpreter's, or as it is if they
// are not sure. Of the native frames it keeps those inside the innermost of the interpreter's.
func (r *recorder) withPython(s *stream, native []uint64, cut bool, call *event.Event, tick uint64) ([]uint64, bool) {
	p, f := r.python, &r.follower
	inner := slices.IndexFunc(native, p.Holds)
	if inner < 0 && !cut || s.waiting(s.head()) != 0 {
		return native, cut
	}
	for range 2 {
		before, ok := f.onCPU()
		if !ok {
			break
		}
		p.cache.Clear()
		since := time.Duration(before - r.sample.enabled)
		stack := p.stack[:0]
		if inner < 0 && since <= briefly && p.isUnchanged(&r.sample.Sample, 0, len(r.sample.Stack)) {
			stack = append(stack, native[:min(len(native), deepest/2)]...)
		} else if inner > 0 && (call != nil || r.isInSameCall(inner)) {
			stack = append(stack, native[:min(inner, deepest/2)]...)
		}
		kept, now := len(stack), r.now()
		sure := r.hasStayed(s, call, tick, now.Ticks) &&
			(kept > 0 || call == nil && (since <= briefly || time.Duration(now.Nanos-r.sample.nanos) <= recent && f.computes(p.tid)))
		if !sure {
			break
		}
		stack, more, ok := r.appendPython(stack)
		if after, _ := f.onCPU(); after != before { // it ran meanwhile, so the frames may be of different moments
			if !f.join(p.tid) {
				break
			}
			continue
		}
		if ok && len(stack) > kept {
			return stack, more
		}
		break
	}
	return native, cut
}

// hasStayed reports whether the thread has neither entered nor left an MPI call between two ticks.
func (r *recorder) hasStayed(s *stream, call *event.Event, from, to uint64) bool {
	events := s.unseen()
	return events != nil && s.callAt(to) == call && (len(events) == 0 || events[len(events)-1].End < from)
}

// isInSameCall reports whether the interpreter is still in the call that led to so many native frames. Its own frames
// show that, and the registers that its callee has saved, since they hold the place in the bytecode.
func (r *recorder) isInSameCall(frames int) bool {
	const savedRegisters, interpretersFrames = 56, 1024
	sample := r.sample.Sample
	sample.Reach = 0
	unwind.Walk(&sample, r.rules.Rule, r.python.stack[:0:frames])
	return sample.Reach <= len(sample.Stack) &&
		r.python.isUnchanged(&sample, max(sample.Reach-savedRegisters, 0), min(sample.Reach+interpretersFrames, len(sample.Stack)))
}

// isUnchanged compares a part of a sample's copy with the stack as it is now.
func (p *pythonThread) isUnchanged(s *unwind.Sample, from, to int) bool {
	for at := from; at < to; at += len(p.live) {
		live := p.live[:min(len(p.live), to-at)]
		if !p.cache.Read(s.SP+uint64(at), live) || !bytes.Equal(live, s.Stack[at:at+len(live)]) {
			return false
		}
	}
	return from < to
}

func (r *recorder) appendPython(stack []uint64) (_ []uint64, cut, ok bool) {
	p := r.python
	cut, ok = p.Walk(cap(stack)-len(stack), func(frame *python.Frame) bool {
		site := r.siteOf(frame, frame.Line, exactLines)
		if site == 0 {
			site = r.siteOf(frame, frame.FirstLine, mostLines)
		}
		stack = append(stack, site)
		return site != 0
	})
	return stack, cut, ok
}

// siteOf returns 0 for a new line if so many are known. It goes by the texts, since code that is freed leaves its address to other code.
func (r *recorder) siteOf(frame *python.Frame, line, most int) uint64 {
	p := r.python
	p.key = binary.LittleEndian.AppendUint32(p.key[:0], uint32(line))
	p.key = append(append(append(p.key, frame.Function...), 0), frame.File...)
	site, known := p.sites[string(p.key)]
	if !known && len(p.sites) < most {
		site = r.process.NameSite(profile.Source{Function: string(frame.Function), File: string(frame.File), Line: line})
		p.sites[string(p.key)] = site
	}
	return site
}
