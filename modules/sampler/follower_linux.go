package sampler

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// follower lets the watcher wake at each sample of one thread, and on that thread's CPU, so that the thread stands
// still while the watcher reads its memory. Its descriptors are in the watcher's own table; no other thread may use it.
type follower struct {
	able   bool  // the watcher has a table of its own
	awake  bool  // it is the watcher that empties the ring
	ring   *ring // whose samples wake the watcher; it may have been unmapped since
	status int   // the descriptor of the thread's stat file, plus 1
	polled [1]unix.PollFd
	buffer [512]byte
}

// follow takes over a ring's descriptor, and closes the last one. The ring may be nil.
func (f *follower) follow(r *ring) {
	if f.ring != nil {
		_ = unix.Close(f.ring.fd)
	} else if r != nil {
		askForShortTurns()
	}
	f.ring = r
}

// askForShortTurns lets the calling thread take a busy CPU as soon as it wakes. Linux heeds it since 6.12.
func askForShortTurns() {
	if attr, err := unix.SchedGetAttr(0, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		attr.Runtime = uint64(100 * time.Microsecond)
		_ = unix.SchedSetAttr(0, attr, 0)
	}
}

// sleep ends early at a sample of the ring that is followed.
func (f *follower) sleep(nap time.Duration) {
	interval := unix.NsecToTimespec(nap.Nanoseconds())
	if f.ring != nil {
		f.polled[0] = unix.PollFd{Fd: int32(f.ring.fd), Events: unix.POLLIN}
		if _, err := unix.Ppoll(f.polled[:], &interval, nil); err == nil && f.polled[0].Revents&^unix.POLLIN == 0 {
			return
		}
	}
	_ = unix.Nanosleep(&interval, nil) // time.Sleep would wake a second thread each time, to hand this one its turn
}

// onCPU returns the thread's nanoseconds on a CPU, as its samples count them.
func (f *follower) onCPU() (nanos uint64, ok bool) {
	n, _ := unix.Read(f.ring.fd, f.buffer[:16])
	return binary.NativeEndian.Uint64(f.buffer[8:]), n == 16
}

// field returns one of the thread's stat file, by its number in proc(5), from 3 on.
func (f *follower) field(tid, number int) []byte {
	if f.status == 0 {
		fd, err := unix.Open("/proc/self/task/"+strconv.Itoa(tid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if f.status = fd + 1; err != nil {
			f.status = -1
		}
	}
	n, _ := unix.Pread(f.status-1, f.buffer[:], 0)
	text := f.buffer[:max(n, 0)]
	text = text[bytes.LastIndexByte(text, ')')+1:]
	for range number - 2 {
		_, text, _ = bytes.Cut(text, []byte(" "))
	}
	text, _, _ = bytes.Cut(text, []byte(" "))
	return text
}

// computes reports whether the thread is on a CPU or waits for one.
func (f *follower) computes(tid int) bool { return string(f.field(tid, 3)) == "R" }

// join moves the watcher to the thread's CPU for good, unless the thread has a real-time policy and would never yield it.
func (f *follower) join(tid int) bool {
	const processor, priority = 39, 40
	cpu, err := strconv.Atoi(string(f.field(tid, processor)))
	if err != nil || string(f.field(tid, priority)) != "0" {
		return false
	}
	var set unix.CPUSet
	set.Set(cpu)
	return unix.SchedSetaffinity(0, &set) == nil
}
