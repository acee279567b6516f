//go:build linux && cgo

package main

/*
#include "goipm.h"
#include "goipm_pages.h"
*/
import "C"

import (
	"bytes"
	"encoding/hex"
	"os"
	"strings"
	"unsafe"

	"goipm/record/statefile"
	"goipm/runtime"
)

// host is the runtime.Host of a real process.
type host struct {
	environment map[string]string
	objects     []C.struct_goipm_object
	paths       []byte
	changes     C.uint64_t // of the objects, when they were last listed
}

// newHost copies the application's environment; Go itself was started with a private one.
func newHost(environ unsafe.Pointer) *host {
	h := &host{environment: map[string]string{}, objects: make([]C.struct_goipm_object, 128), paths: make([]byte, 8<<10)}
	for next := (**C.char)(environ); next != nil && *next != nil; next = (**C.char)(unsafe.Add(unsafe.Pointer(next), unsafe.Sizeof(next))) {
		name, value, _ := strings.Cut(C.GoString(*next), "=")
		if _, earlier := h.environment[name]; !earlier {
			h.environment[name] = value
		}
	}
	return h
}

func (h *host) Getenv(name string) string { return h.environment[name] }

func (*host) Hostname() string {
	name, _ := os.Hostname()
	return name
}

func (*host) Ticks() uint64 { return uint64(C.goipm_ticks()) }

func (*host) Print(fd int, text string) { write(fd, text) }

// Shed gives back the pages of the core's file.
func (*host) Shed() { C.goipm_gate_shed() }

func write(fd int, text string) {
	C.goipm_print(C.int(fd), (*C.char)(unsafe.Pointer(unsafe.StringData(text))), C.size_t(len(text)))
}

func (*host) Add(kind uint32, index, size int) []byte {
	data := C.goipm_state_add(C.uint32_t(kind), C.uint32_t(index), C.size_t(size))
	if data == nil {
		return nil
	}
	return unsafe.Slice((*byte)(data), size)
}

func (*host) Sections() []statefile.Section {
	var sections []statefile.Section
	for {
		head := C.goipm_state_section(C.size_t(len(sections)))
		if head == nil {
			return sections
		}
		data := unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(head), unsafe.Sizeof(*head))), head.size)
		sections = append(sections, statefile.Section{Kind: uint32(head.kind), Index: int(head.index), Data: data})
	}
}

func (h *host) Objects() []runtime.Object {
	changes := C.goipm_object_changes()
	if changes == h.changes {
		return nil
	}
	size := C.size_t(len(h.paths))
	count := int(C.goipm_copy_objects(&h.objects[0], C.size_t(len(h.objects)), (*C.char)(unsafe.Pointer(&h.paths[0])), &size))
	if count > len(h.objects) || int(size) > len(h.paths) {
		h.objects, h.paths = make([]C.struct_goipm_object, 2*count), make([]byte, 2*size)
		return h.Objects()
	}
	h.changes = changes
	objects, paths := make([]runtime.Object, count), bytes.Split(h.paths[:size], []byte{0})
	for i := range objects {
		o := &h.objects[i]
		objects[i] = runtime.Object{
			Path: string(paths[i]), BuildID: hex.EncodeToString(unsafe.Slice((*byte)(&o.build_id[0]), o.build_id_size)),
			Bias: uint64(o.bias), Start: uint64(o.start), End: uint64(o.end),
		}
	}
	return objects
}
