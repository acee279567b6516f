package intervals

import (
	"bytes"
	"os"
	"syscall"
)

// statm is opened by the thread that ticks, in its own table of descriptors, and stays open there.
type statm struct {
	file int
	open bool
	text [64]byte
}

// residentBytes is 0 if it cannot be read. It leaves no garbage, which would in time start the collector.
func (s *statm) residentBytes() uint64 {
	if !s.open {
		file, err := syscall.Open("/proc/self/statm", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err != nil {
			return 0
		}
		s.file, s.open = file, true
	}
	length, _ := syscall.Pread(s.file, s.text[:], 0)
	_, rest, _ := bytes.Cut(s.text[:max(length, 0)], []byte(" "))
	word, _, _ := bytes.Cut(rest, []byte(" "))
	var pages uint64
	for _, digit := range word {
		pages = 10*pages + uint64(digit-'0')
	}
	return pages * uint64(os.Getpagesize())
}
