//go:build linux && cgo

package main

/*
#include <stdlib.h>
#include "goipm_counters.h"
*/
import "C"

import (
	"errors"
	"unsafe"

	"goipm/internal/perfevent"
)

// encodeEvent fills in a perf_event_attr for one of libpfm4's names.
func encodeEvent(name string, attr []byte) error {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	failure := C.goipm_encode_event(text, unsafe.Pointer(&attr[0]))
	switch {
	case failure == nil:
		return nil
	case *failure == 0:
		return perfevent.ErrUnknown
	}
	return errors.New(C.GoString(failure))
}
