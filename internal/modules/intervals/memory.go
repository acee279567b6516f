package intervals

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// residentBytes is 0 if it cannot be read. It leaves next to no garbage, which would in time start the collector.
func residentBytes() uint64 {
	file, err := syscall.Open("/proc/self/statm", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	var text [64]byte
	length, _ := syscall.Read(file, text[:])
	_ = syscall.Close(file) // it was only read
	_, rest, _ := bytes.Cut(text[:max(length, 0)], []byte(" "))
	word, _, _ := bytes.Cut(rest, []byte(" "))
	pages, _ := strconv.ParseUint(string(word), 10, 64)
	return pages * uint64(os.Getpagesize())
}
