//go:build ignore

package offset

// #include "../../cshim/include/goipm_trace.h"
import "C"

// Offset is one comparison of clocks.
type Offset C.struct_goipm_offset
