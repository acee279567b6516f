//go:build ignore

package gpustate

// #include "../../../cshim/include/goipm_gpu_state.h"
import "C"

// The structures of goipm_gpu_state.h.
type (
	Device    C.struct_goipm_gpu_known_device
	Runtime   C.struct_goipm_gpu_runtime
	Catalogue C.struct_goipm_gpu_catalogue
	Names     C.struct_goipm_gpu_names
	Record    C.struct_goipm_gpu_record
	Queue     C.struct_goipm_gpu_queue
)

// The constants of goipm_gpu_state.h and goipm_gpu.h.
const (
	SectionCatalogue = C.GOIPM_GPU_CATALOGUE
	SectionNames     = C.GOIPM_GPU_NAMES
	SectionQueue     = C.GOIPM_GPU_QUEUE
	SectionLedger    = C.GOIPM_GPU_LEDGER
	SectionTrack     = C.GOIPM_GPU_TRACK

	Devices   = C.GOIPM_GPU_DEVICES
	MostNames = C.GOIPM_GPU_MOST_NAMES
	Records   = C.GOIPM_GPU_RECORDS

	KernelsMode = C.GOIPM_GPU_KERNELS

	Allocated  = C.GOIPM_GPU_ALLOCATED
	Used       = C.GOIPM_GPU_USED
	UseUnknown = C.GOIPM_GPU_USE_UNKNOWN

	Attached = C.GOIPM_GPU_ATTACHED
	Unseen   = C.GOIPM_GPU_UNSEEN
	Off      = C.GOIPM_GPU_OFF

	Kernel        = C.GOIPM_GPU_KERNEL
	Graph         = C.GOIPM_GPU_GRAPH
	Communication = C.GOIPM_GPU_COMMUNICATION
	ToDevice      = C.GOIPM_GPU_TO_DEVICE
	ToHost        = C.GOIPM_GPU_TO_HOST
	OnDevice      = C.GOIPM_GPU_ON_DEVICE
	ToPeer        = C.GOIPM_GPU_TO_PEER
	Set           = C.GOIPM_GPU_SET

	OtherCall  = C.GOIPM_GPU_CALLS + C.GOIPM_GPU_OTHER_CALL
	Launch     = C.GOIPM_GPU_CALLS + C.GOIPM_GPU_LAUNCH
	Wait       = C.GOIPM_GPU_CALLS + C.GOIPM_GPU_WAIT
	Collective = C.GOIPM_GPU_CALLS + C.GOIPM_GPU_COLLECTIVE

	Files = C.GOIPM_GPU_FILES
	Clock = C.GOIPM_GPU_CLOCK
	Now   = C.GOIPM_GPU_NOW
)
