package sampler

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"goipm/internal/perfevent"
)

// lockedMemory keeps rings from taking what the job may need of ulimit -l. The kernel charges them first to an
// allowance of the user's, whose sum io_uring holds against that limit, and then to the process, as InfiniBand does.
type lockedMemory struct {
	ranks uint64 // on this host
	taken int
	rdma  bool // the host has a device that registers memory
}

func newLockedMemory(getenv func(string) string) lockedMemory {
	m := lockedMemory{ranks: 1, rdma: unix.Access("/dev/infiniband", unix.F_OK) == nil}
	for _, name := range []string{"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"} {
		digits, _, _ := strings.Cut(strings.ReplaceAll(getenv(name), ",", "("), "(") // Slurm writes 4(x2),3
		if ranks, err := strconv.ParseUint(digits, 10, 32); err == nil && ranks > 0 {
			m.ranks = ranks
			break
		}
	}
	return m
}

// spare calls open if the host's ranks would then hold at most half of the limit, and returns the ring unless it
// was charged to what the process could register.
func (m *lockedMemory) spare(size int, open func() (*ring, error)) (*ring, error) {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil && limit.Cur == unix.RLIM_INFINITY {
		return open()
	}
	if uint64(m.taken+size)*m.ranks > limit.Cur/2 {
		return nil, perfevent.ErrLockedMemory
	}
	if !m.rdma {
		return open()
	}
	before := pinnedKB()
	r, err := open()
	if err == nil && pinnedKB() > before {
		r.close()
		return nil, perfevent.ErrLockedMemory
	}
	return r, err
}

func pinnedKB() (size int) {
	var status [2048]byte // VmPin comes early, unless the user has hundreds of groups
	fd, err := unix.Open("/proc/self/status", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	length, _ := unix.Read(fd, status[:])
	_ = unix.Close(fd)
	_, rest, _ := bytes.Cut(status[:max(length, 0)], []byte("VmPin:"))
	number, _, _ := bytes.Cut(rest, []byte("kB"))
	size, _ = strconv.Atoi(string(bytes.TrimSpace(number)))
	return size
}
