//go:build ignore

package grid

// #include "../../../cshim/include/goipm_intervals.h"
import "C"

// The structures of goipm_intervals.h.
type (
	Row  C.struct_goipm_row
	Grid C.struct_goipm_grid
	Lane C.struct_goipm_lane
)

// The constants of goipm_intervals.h.
const (
	SectionProcess = C.GOIPM_GRID_PROCESS
	SectionCalls   = C.GOIPM_GRID_CALLS
	SectionLanes   = C.GOIPM_GRID_LANES

	Rows        = C.GOIPM_GRID_ROWS
	Rate        = C.GOIPM_GRID_RATE
	RecentRows  = C.GOIPM_GRID_RECENT
	RecentLevel = C.GOIPM_GRID_RECENT_LEVEL

	Files      = C.GOIPM_COLUMN_FILES
	OtherFiles = C.GOIPM_COLUMN_OTHER_FILES
	Read       = C.GOIPM_COLUMN_READ
	Written    = C.GOIPM_COLUMN_WRITTEN
	Parallel   = C.GOIPM_COLUMN_PARALLEL
	Useful     = C.GOIPM_COLUMN_USEFUL
	Memory     = C.GOIPM_COLUMN_MEMORY
	Columns    = C.GOIPM_COLUMNS

	DoingParallel = C.GOIPM_DOING_PARALLEL
	DoingUseful   = C.GOIPM_DOING_USEFUL
)
