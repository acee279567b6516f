//go:build linux && cgo

package main

/*
#include "goipm.h"
#include "write.h"

static int transport_send(const struct goipm_transport *t, int to, const void *data, size_t size) { return t->send(to, data, size); }
static int transport_probe(const struct goipm_transport *t, int from, size_t *size) { return t->probe(from, size); }
static int transport_receive(const struct goipm_transport *t, int from, void *data, size_t size) { return t->receive(from, data, size); }
*/
import "C"

import (
	"fmt"
	"os"
	"syscall"
	"unsafe"
)

// transport is the gather.Transport that the MPI shim offers.
type transport struct{ c *C.struct_goipm_transport }

func (t transport) Rank() int { return int(t.c.rank) }

func (t transport) Size() int { return int(t.c.size) }

func (t transport) Send(to int, data []byte) error {
	return mpiError(C.transport_send(t.c, C.int(to), unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data))))
}

func (t transport) Receive(from int) ([]byte, error) {
	var size C.size_t
	if err := mpiError(C.transport_probe(t.c, C.int(from), &size)); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	return data, mpiError(C.transport_receive(t.c, C.int(from), unsafe.Pointer(unsafe.SliceData(data)), size))
}

// WriteAt is plain POSIX: the gather runs inside MPI_Finalize, by when the MPI may have shut its own I/O down.
func (transport) WriteAt(path string, offset int64, data []byte) error {
	name := append([]byte(path), 0)
	return systemError(C.goipm_write_shared((*C.char)(unsafe.Pointer(&name[0])), C.int64_t(offset), unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data))))
}

// WriteFile implements gather.FileWriter.
func (*host) WriteFile(file *os.File, offset int64, data []byte) error {
	return systemError(C.goipm_write_own(C.int(file.Fd()), C.int64_t(offset), unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data))))
}

func systemError(code C.int) error {
	if code != 0 {
		return syscall.Errno(code)
	}
	return nil
}

func mpiError(code C.int) error {
	if code != 0 {
		return fmt.Errorf("MPI error %d", code)
	}
	return nil
}
