//go:build ignore

package ompstate

// #include "../../cshim/include/goipm_openmp.h"
import "C"

// The structures of goipm_openmp.h.
type (
	Setting C.struct_goipm_omp_setting
	Cell    C.struct_goipm_omp_cell
	Census  C.struct_goipm_omp_census
)

// The constants of goipm_openmp.h.
const (
	SectionCensus = C.GOIPM_OMP_CENSUS
	SectionCells  = C.GOIPM_OMP_CELLS
	SectionEarly  = C.GOIPM_OMP_EARLY

	Useful          = C.GOIPM_OMP_USEFUL
	ImplicitBarrier = C.GOIPM_OMP_IMPLICIT_BARRIER
	ExplicitBarrier = C.GOIPM_OMP_EXPLICIT_BARRIER
	Critical        = C.GOIPM_OMP_CRITICAL
	Lock            = C.GOIPM_OMP_LOCK
	Taskwait        = C.GOIPM_OMP_TASKWAIT
	Nested          = C.GOIPM_OMP_NESTED
	Activities      = C.GOIPM_OMP_ACTIVITIES

	FactGCC        = C.GOIPM_OMP_GCC
	FactLLVM       = C.GOIPM_OMP_LLVM
	FactOff        = C.GOIPM_OMP_OFF
	FactOtherTool  = C.GOIPM_OMP_OTHER_TOOL
	FactLLVMRan    = C.GOIPM_OMP_LLVM_RAN
	FactNoRoom     = C.GOIPM_OMP_NO_ROOM
	FactStrayKnown = C.GOIPM_OMP_STRAY_KNOWN
	FactLeague     = C.GOIPM_OMP_LEAGUE
	FactHelpers    = C.GOIPM_OMP_HELPERS
)
