//go:build ignore

package readings

// #include "../../cshim/include/goipm_counters.h"
import "C"

// The structures of goipm_counters.h.
type (
	Group    C.struct_goipm_counter_group
	Counters C.struct_goipm_counters
)

// The constants of goipm_counters.h.
const (
	MaxGroups = C.GOIPM_COUNTER_GROUPS
	MaxWords  = C.GOIPM_COUNTER_WORDS

	Begin = C.GOIPM_READING_BEGIN
	End   = C.GOIPM_READING_END
	Other = C.GOIPM_READING_OTHER
	Kind  = C.GOIPM_READING_KIND
	Head  = C.GOIPM_READING_HEAD

	Own     = C.GOIPM_READING_OWN
	Foreign = C.GOIPM_READING_FOREIGN
	Failed  = C.GOIPM_READING_FAILED
)
