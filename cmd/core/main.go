//go:build linux && cgo

// Command core is the Go part of libgoipm.so. It is built as a C archive and
// linked into lib/goipm/core.so, and only the gate may enter it. It is the only
// package that uses cgo, and does no more than translate.
package main

/*
#cgo CFLAGS: -I${SRCDIR}/../../cshim/include
#cgo LDFLAGS: -Wl,--unresolved-symbols=ignore-in-object-files
#include <string.h>
#include "goipm_borders.h"
#include "goipm_core.h"
*/
import "C"

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"goipm/internal/record/borders"
	"goipm/modules"
	"goipm/record/event"
	"goipm/report/profile"
	"goipm/runtime"
	"goipm/runtime/gather"
)

var (
	profiler *runtime.Runtime // set by the first message, which no other overtakes
	broken   atomic.Bool
)

func main() {}

//export goipm_core_enter
func goipm_core_enter(message *C.struct_goipm_message) (answer C.int64_t) { //nolint:revive,staticcheck // a C name
	defer func() {
		if failure := recover(); failure != nil {
			answer = -1
			fail(message.op, failure)
		}
	}()
	if message.op == C.GOIPM_OP_START {
		started, err := runtime.Start(newHost(message.data), modules.Start{MPIFollows: message.value != 0, EncodeEvent: encodeEvent})
		if err != nil {
			panic(err)
		}
		profiler = started
		return 0
	}
	// A broken rank still joins the gather, in which the others wait for it.
	if broken.Load() && message.op != C.GOIPM_OP_CLOSE && message.op != C.GOIPM_OP_FINISH {
		return -1
	}
	return C.int64_t(handle(message))
}

func handle(message *C.struct_goipm_message) int64 {
	thread := (*event.Thread)(unsafe.Pointer(message.thread))
	switch message.op {
	case C.GOIPM_OP_DRAIN:
		profiler.Drain(thread)
	case C.GOIPM_OP_ATTACH:
		profiler.Attach(thread)
	case C.GOIPM_OP_OPEN:
		profiler.Open(thread, message.value != 0, C.GoString(message.text))
	case C.GOIPM_OP_REGION:
		shareBorders(thread, message.data)
		profiler.Region(thread, message.value > 0, borrow(message.text))
	case C.GOIPM_OP_PCONTROL:
		shareBorders(thread, message.data)
		profiler.Pcontrol(thread, int(message.value), borrow(message.text))
	case C.GOIPM_OP_WARN:
		profiler.Warn(C.GoString(message.text))
	case C.GOIPM_OP_GPU:
		profiler.NoteGPU(C.GoString(message.text))
	case C.GOIPM_OP_NAME_SITE:
		source := profile.Source{Function: C.GoString(message.text), File: C.GoString((*C.char)(message.data)), Line: int(message.value)}
		return int64(profiler.NameSite(source))
	case C.GOIPM_OP_MODULE:
		return profiler.Signal(thread, borrow(message.text), int64(message.value))
	case C.GOIPM_OP_OBJECTS:
		profiler.NoteObjects()
	case C.GOIPM_OP_CLOSE:
		debug.SetPanicOnFault(true) // the gate has lent us its fault handler
		profiler.Close(thread)
	case C.GOIPM_OP_FINISH:
		debug.SetPanicOnFault(true)
		var others gather.Transport
		if message.data != nil {
			others = transport{(*C.struct_goipm_transport)(message.data)}
		}
		if profiler.Finish(others) {
			return 1
		}
	}
	return 0
}

func shareBorders(thread *event.Thread, data unsafe.Pointer) {
	shared := (*C.struct_goipm_border_data)(data)
	profiler.ShareBorders(thread, (*borders.Table)(unsafe.Pointer(shared.table)), (*borders.Thread)(unsafe.Pointer(shared.borders)))
}

// borrow views a C string without a copy, for as long as the message lasts.
func borrow(text *C.char) string {
	return unsafe.String((*byte)(unsafe.Pointer(text)), int(C.strlen(text)))
}

func fail(op C.enum_goipm_op, failure any) {
	if broken.Swap(true) && op != C.GOIPM_OP_FINISH {
		return
	}
	write(2, fmt.Sprintf("goipm: an internal error has switched profiling off in this process; the job goes on: %v\n", failure))
	if profiler != nil {
		profiler.Abandon(failure)
	}
}
