//go:build ignore

package borders

// #include "../../../cshim/include/goipm_borders.h"
import "C"

// The structures of goipm_borders.h.
type (
	Clock  C.struct_goipm_region_clock
	Known  C.struct_goipm_known_region
	Table  C.struct_goipm_region_table
	Frame  C.struct_goipm_quick_frame
	Move   C.struct_goipm_move
	Thread C.struct_goipm_borders
)

// The constants of goipm_borders.h.
const (
	MostKnown   = C.GOIPM_MOST_KNOWN
	QuickFrames = C.GOIPM_QUICK_FRAMES
	MostMoves   = C.GOIPM_MOVES
	ByStarter   = C.GOIPM_BY_STARTER
	ByOther     = C.GOIPM_BY_OTHER
)
