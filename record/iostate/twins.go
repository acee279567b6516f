//go:build ignore

package iostate

// #include "../../cshim/include/goipm_io.h"
import "C"

// The structures of goipm_io.h.
type (
	Tally C.struct_goipm_io_tally
	Entry C.struct_goipm_io_entry
	File  C.struct_goipm_io_file
	Lane  C.struct_goipm_io_lane
	State C.struct_goipm_io_state
)

// The constants of goipm_io.h.
const (
	Files = C.GOIPM_IO_FILES

	Reads   = C.GOIPM_IO_READS
	Writes  = C.GOIPM_IO_WRITES
	Manages = C.GOIPM_IO_MANAGES
	Uses    = C.GOIPM_IO_USES

	KeyUse    = C.GOIPM_IO_KEY_USE
	KeyMain   = C.GOIPM_IO_KEY_MAIN
	KeySize   = C.GOIPM_IO_KEY_SIZE
	KeyRegion = C.GOIPM_IO_KEY_REGION

	NoFile     = C.GOIPM_IO_NO_FILE
	OtherFiles = C.GOIPM_IO_OTHER_FILES
)
