package perfevent

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	perf "github.com/hodgesds/perf-utils"
	"golang.org/x/sys/unix"

	"goipm/internal/procfile"
	"goipm/internal/seccomp"
)

// Attr returns the attributes that count c.
func (c Code) Attr() unix.PerfEventAttr {
	attr := unix.PerfEventAttr{Type: c.Type, Size: perf.EventAttrSize, Config: c.Config, Ext1: c.Config1, Ext2: c.Config2}
	if c.UserOnly {
		attr.Bits = unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv
	}
	if c.KernelOnly {
		attr.Bits |= unix.PerfBitExcludeUser | unix.PerfBitExcludeHv
	}
	return attr
}

// CodeOf is the inverse of Attr. It fails for attributes that ask for what a Code cannot hold.
func CodeOf(attr *unix.PerfEventAttr) (Code, error) {
	c := Code{
		Type: attr.Type, Config: attr.Config, Config1: attr.Ext1, Config2: attr.Ext2,
		UserOnly: attr.Bits&unix.PerfBitExcludeKernel != 0, KernelOnly: attr.Bits&unix.PerfBitExcludeUser != 0,
	}
	if c.UserOnly && c.KernelOnly || attr.Bits&(unix.PerfBitExcludeHost|unix.PerfBitExcludeIdle) != 0 {
		return Code{}, errModifier
	}
	return c, nil
}

func (c Code) happensInKernel() bool {
	return c.IsSoftware() && (c.Config == unix.PERF_COUNT_SW_CPU_MIGRATIONS || c.Config == unix.PERF_COUNT_SW_CONTEXT_SWITCHES)
}

// Deadly reports whether a seccomp filter would kill the process for perf_event_open. The first call may fork, so a
// job makes it before MPI_Init.
var Deadly = sync.OnceValue(func() bool { return seccomp.Kills(unix.SYS_PERF_EVENT_OPEN) })

// Open opens an event for one thread of this process, as a member of leader's group or, if that is -1, of a new one.
func Open(attr *unix.PerfEventAttr, tid, leader int) (fd int, err error) {
	if Deadly() {
		return -1, ErrFiltered
	}
	return unix.PerfEventOpen(attr, tid, -1, leader, unix.PERF_FLAG_FD_CLOEXEC)
}

// Permitted calls open with c and, if the kernel forbids that, with c for user
// mode alone. It returns the code that worked, or else an error for people.
func Permitted(c Code, open func(Code) error) (Code, error) {
	if c.KernelOnly && c.IsClock() {
		return c, errors.New("the clocks cannot leave out user mode; drop the :k")
	}
	err := open(c)
	if isForbidden(err) && !c.UserOnly {
		needsKernel := c.KernelOnly || c.happensInKernel()
		c.UserOnly, c.KernelOnly = true, false
		if err = open(c); err == nil && needsKernel {
			return c, errKernelOnly
		}
	}
	if err != nil {
		return c, explain(err, paranoia(), c.IsSoftware() || hasPMU(open))
	}
	if c.UserOnly && c.happensInKernel() {
		return c, errNotInUserMode
	}
	return c, nil
}

var errKernelOnly = errors.New("it happens in the kernel, which this user may not count; perf_event_paranoid of 1 or lower is needed")

// Explain words the failure to open an event that another thread could open.
func Explain(err error) error { return explain(err, paranoia(), true) }

func isForbidden(err error) bool { return errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM) }

func hasPMU(open func(Code) error) bool {
	err := open(Code{Type: unix.PERF_TYPE_HARDWARE, Config: unix.PERF_COUNT_HW_CPU_CYCLES, UserOnly: true})
	return !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENODEV) && !errors.Is(err, unix.EOPNOTSUPP)
}

func paranoia() int64 {
	level, _ := procfile.Number("/proc/sys/kernel/perf_event_paranoid")
	return level
}

func explain(err error, paranoia int64, hasPMU bool) error {
	switch {
	case errors.Is(err, ErrLockedMemory), errors.Is(err, ErrFiltered):
		return err
	case isForbidden(err) && paranoia > 2:
		return fmt.Errorf("perf_event_paranoid is %d, and 2 or lower is needed: sysctl kernel.perf_event_paranoid=2", paranoia)
	case isForbidden(err):
		return errors.New("perf_event_open is forbidden here; a container's seccomp profile or the security module must allow it")
	case errors.Is(err, unix.ENOSYS):
		return errors.New("this kernel or sandbox has no perf_event_open")
	case errors.Is(err, unix.EMFILE):
		return errors.New("too few file descriptors are free; raise ulimit -n")
	case !hasPMU:
		return ErrNoPMU
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.EINVAL), errors.Is(err, unix.EOPNOTSUPP):
		return errors.New("this processor has no such event")
	case errors.Is(err, unix.EBUSY):
		return errors.New("another program has taken the counters for itself")
	}
	return fmt.Errorf("perf_event_open failed: %w", err)
}

// Try finds out whether an event can be counted here, and whether in user mode alone.
func Try(event Event) (userOnly bool, err error) {
	if event.Absent != "" {
		return false, errors.New(event.Absent)
	}
	for _, term := range event.Terms {
		code, err := Permitted(term.Code, openAndClose)
		if err != nil {
			return false, err
		}
		userOnly = userOnly || code.UserOnly && !code.IsClock()
	}
	return userOnly, nil
}

func openAndClose(c Code) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	attr := c.Attr()
	fd, err := Open(&attr, 0, -1)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// Check finds out whether counters work here.
func Check() Status {
	var status Status
	status.UserOnly, status.Software = Try(plain("", perf.PageFaultsEventAttr(), ""))
	for _, attr := range []unix.PerfEventAttr{perf.CPUCyclesEventAttr(), perf.CPUInstructionsEventAttr()} {
		if status.Hardware == nil {
			_, status.Hardware = Try(plain("", attr, ""))
		}
	}
	return status
}

// ErrFiltered is why nothing is opened under a filter that would not just refuse.
var ErrFiltered = errors.New("a seccomp filter would kill the process for it; the filter must allow perf_event_open, and for sampling process_vm_readv, close_range and unshare")

// ErrLockedMemory is why Map may fail for an event that can be opened.
var ErrLockedMemory = errors.New("too little memory may be locked; raise ulimit -l or kernel.perf_event_mlock_kb")

// Map opens an event and maps size bytes of it. The event lives until it is
// unmapped and has no descriptor, which the application could close or run out of.
func Map(attr *unix.PerfEventAttr, tid, leader, size int) ([]byte, error) {
	fd, mapping, err := OpenMapped(attr, tid, leader, size)
	if err == nil {
		_ = unix.Close(fd)
	}
	return mapping, err
}

// OpenMapped is Map for a caller that keeps the descriptor.
func OpenMapped(attr *unix.PerfEventAttr, tid, leader, size int) (fd int, mapping []byte, err error) {
	if fd, err = Open(attr, tid, leader); err != nil {
		return -1, nil, err
	}
	if mapping, err = unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err == nil {
		return fd, mapping, nil
	}
	if _ = unix.Close(fd); errors.Is(err, unix.EPERM) {
		err = ErrLockedMemory
	}
	return -1, nil, err
}
