//go:build linux && cgo

package main

/*
#include "goipm.h"

static int transport_send(const struct goipm_transport *t, int to, const void *data, size_t size) { return t->send(to, data, size); }
static int transport_probe(const struct goipm_transport *t, int from, size_t *size) { return t->probe(from, size); }
static int transport_receive(const struct goipm_transport *t, int from, void *data, size_t size) { return t->receive(from, data, size); }
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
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

// WriteAt does not use MPI-IO: the gather runs inside MPI_Finalize, by when the MPI may have shut that down.
func (transport) WriteAt(path string, offset int64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	// NFS keeps two hosts' writes to one page apart only under a lock. A file system without locks needs none.
	_ = unix.FcntlFlock(file.Fd(), unix.F_SETLKW, &unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: int64(len(data))})
	_, err = file.WriteAt(data, offset)
	return errors.Join(err, file.Close())
}

func mpiError(code C.int) error {
	if code != 0 {
		return fmt.Errorf("MPI error %d", code)
	}
	return nil
}
