package counters

import (
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"goipm/internal/perfevent"
	"goipm/record/readings"
)

// kernel is the real source. A group costs the application one descriptor, with a number far above its own.
type kernel struct{ held atomic.Int64 }

func (k *kernel) open(codes []perfevent.Code, tid int) (group, error) {
	attr := codes[0].Attr()
	attr.Bits |= unix.PerfBitDisabled
	attr.Read_format = unix.PERF_FORMAT_GROUP | unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING
	fd, err := perfevent.Open(&attr, tid, -1)
	if err == nil {
		fd, err = k.moveAside(fd)
	}
	if err != nil {
		return group{}, err
	}
	g := group{Group: readings.Group{Id: idOf(fd), Fd: int32(fd), Words: uint32(firstCountWord + len(codes))}}
	for _, code := range codes[1:] {
		attr := code.Attr()
		var member []byte
		if member, err = perfevent.Map(&attr, tid, fd, os.Getpagesize()); err != nil {
			break
		}
		g.members = append(g.members, member)
	}
	if err == nil {
		err = unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_ENABLE, 0)
	}
	if err != nil {
		k.close(g)
		return group{}, err
	}
	return g, nil
}

// moveAside gives a descriptor a high number, and takes no more than a quarter of those that the process may have.
func (k *kernel) moveAside(fd int) (int, error) {
	const selectable = 1024 // the application can use select only below this
	defer func() { _ = unix.Close(fd) }()
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return -1, err
	}
	all := int64(min(limit.Cur, 1<<30))
	if k.held.Add(1) <= all/4 {
		if moved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, int(min(all-all/4, selectable))); err == nil {
			return moved, nil
		}
	}
	k.held.Add(-1)
	return -1, unix.EMFILE
}

// idOf returns 0, which no event has, for a descriptor of any other kind.
func idOf(fd int) (id uint64) {
	if _, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(fd), unix.PERF_EVENT_IOC_ID, uintptr(unsafe.Pointer(&id))); errno != 0 {
		return 0
	}
	return id
}

func isOurs(g group) bool { return g.Id != 0 && idOf(int(g.Fd)) == g.Id }

func (k *kernel) read(g group, into []uint64) bool {
	if !isOurs(g) {
		return false
	}
	size := uintptr(len(into)) * unsafe.Sizeof(into[0])
	n, _, _ := unix.RawSyscall(unix.SYS_READ, uintptr(g.Fd), uintptr(unsafe.Pointer(&into[0])), size)
	return n == size
}

func (k *kernel) close(g group) {
	for _, member := range g.members {
		_ = unix.Munmap(member)
	}
	if isOurs(g) {
		_ = unix.Close(int(g.Fd))
	}
	k.held.Add(-1)
}

func (k *kernel) switches() uint64 {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage)
	return uint64(usage.Nvcsw + usage.Nivcsw)
}
