package mpi

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"goipm/record/statefile"
)

// mapped is a hashtable.Memory straight from the system. Unlike Go's heap it
// shrinks at once, and the process lives on when there is no more of it.
type mapped struct{}

func (mapped) Take(words int) []uint32 {
	data, _ := unix.Mmap(-1, 0, 4*words, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return statefile.Slice[uint32](data)
}

func (mapped) Return(words []uint32) {
	_ = unix.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 4*len(words))) // it fails only for what was not taken
}
