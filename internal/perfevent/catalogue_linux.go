package perfevent

import (
	perf "github.com/hodgesds/perf-utils"
	"golang.org/x/sys/unix"
)

// Catalogue returns the events that have a name on a processor: perf's, with
// PAPI's presets among their aliases, and those that only raw codes reach.
func Catalogue(cpu CPU) []Event {
	hardware := func(config uint64) unix.PerfEventAttr {
		return unix.PerfEventAttr{Type: unix.PERF_TYPE_HARDWARE, Config: config}
	}
	events := catalogue{
		plain("instructions", perf.CPUInstructionsEventAttr(), "instructions completed"),
		plain("cycles", perf.CPUCyclesEventAttr(), "core cycles"),
		plain("ref-cycles", perf.CPURefCyclesEventAttr(), "cycles at the nominal frequency"),
		plain("bus-cycles", perf.BusCyclesEventAttr(), "bus cycles"),
		plain("stalled-cycles-frontend", perf.StalledFrontendCyclesEventAttr(), "cycles that waited for instructions"),
		plain("stalled-cycles-backend", perf.StalledBackendCyclesEventAttr(), "cycles that waited for data or a unit"),
		plain("branches", hardware(unix.PERF_COUNT_HW_BRANCH_INSTRUCTIONS), "branch instructions"),
		plain("branch-misses", hardware(unix.PERF_COUNT_HW_BRANCH_MISSES), "mispredicted branches"),
		plain("cache-references", perf.CacheRefEventAttr(), "accesses to an outer cache, usually the last level"),
		plain("cache-misses", perf.CacheMissEventAttr(), "misses of that cache"),
	}
	events = append(events, flopEvents(cpu)...)
	events = append(events, cacheEvents()...)
	events = append(events,
		plain("task-clock", perf.CPUTaskClockEventAttr(), "nanoseconds on a CPU"),
		plain("cpu-clock", perf.CPUClockEventAttr(), "the same, by the CPU's timer"),
		plain("page-faults", perf.PageFaultsEventAttr(), "page faults"),
		plain("minor-faults", perf.MinorPageFaultsEventAttr(), "page faults that needed no I/O"),
		plain("major-faults", perf.MajorPageFaultsEventAttr(), "page faults that needed I/O"),
		Event{Name: ContextSwitches, Help: "times that a thread of the process left its CPU"},
		plain("cpu-migrations", perf.CPUMigrationsEventAttr(), "moves to another CPU"),
		plain("alignment-faults", perf.AlignmentFaultsEventAttr(), "unaligned accesses that the kernel repaired"),
		plain("emulation-faults", perf.EmulationFaultsEventAttr(), "instructions that the kernel emulated"),
	)
	known := aliases()
	for i := range events {
		events[i].Aliases = known[events[i].Name]
	}
	events.fit(cpu)
	return events
}

func aliases() map[string][]string {
	return map[string][]string{
		"instructions":           {"PAPI_TOT_INS"},
		"cycles":                 {"cpu-cycles", "PAPI_TOT_CYC"},
		"ref-cycles":             {"PAPI_REF_CYC"},
		"stalled-cycles-backend": {"idle-cycles-backend", "PAPI_RES_STL"},
		"branches":               {"branch-instructions", "PAPI_BR_INS"},
		"branch-misses":          {"PAPI_BR_MSP"},
		"flops":                  {"PAPI_FP_OPS"},
		"flops-double":           {"PAPI_DP_OPS"},
		"flops-single":           {"PAPI_SP_OPS"},
		"L1-dcache-loads":        {"PAPI_LD_INS", "PAPI_L1_DCR"},
		"L1-dcache-stores":       {"PAPI_SR_INS", "PAPI_L1_DCW"},
		"L1-dcache-load-misses":  {"PAPI_L1_DCM", "PAPI_L1_LDM"},
		"L1-icache-load-misses":  {"PAPI_L1_ICM"},
		"LLC-loads":              {"PAPI_L3_DCR"},
		"LLC-load-misses":        {"PAPI_L3_LDM"},
		"cache-references":       {"PAPI_L3_TCA"},
		"cache-misses":           {"PAPI_L3_TCM"},
		"dTLB-load-misses":       {"PAPI_TLB_DM"},
		"iTLB-load-misses":       {"PAPI_TLB_IM"},

		"stalled-cycles-frontend": {"idle-cycles-frontend"},
		"page-faults":             {"faults"},
		ContextSwitches:           {"cs"},
		"cpu-migrations":          {"migrations"},
	}
}

func plain(name string, attr unix.PerfEventAttr, help string) Event {
	return Event{Name: name, Help: help, Terms: []Term{{Code{Type: attr.Type, Config: attr.Config}, 1}}}
}

func cacheEvents() []Event {
	operations := []struct {
		code      int
		one, many string
	}{
		{unix.PERF_COUNT_HW_CACHE_OP_READ, "load", "loads"},
		{unix.PERF_COUNT_HW_CACHE_OP_WRITE, "store", "stores"},
		{unix.PERF_COUNT_HW_CACHE_OP_PREFETCH, "prefetch", "prefetches"},
	}
	var events []Event
	for _, cache := range []struct {
		name, help string
		attr       func(op, result int) unix.PerfEventAttr
		operations int
	}{
		{"L1-dcache", "the first-level data cache", perf.L1DataEventAttr, 3},
		{"L1-icache", "the first-level instruction cache", perf.L1InstructionsEventAttr, 1},
		{"LLC", "the last-level cache", perf.LLCacheEventAttr, 3},
		{"dTLB", "the data TLB", perf.DataTLBEventAttr, 3},
		{"iTLB", "the instruction TLB", perf.InstructionTLBEventAttr, 1},
		{"branch", "the branch predictor", perf.BPUEventAttr, 1},
		{"node", "the NUMA node's memory", perf.NodeCacheEventAttr, 3},
	} {
		for _, op := range operations[:cache.operations] {
			events = append(events,
				plain(cache.name+"-"+op.many, cache.attr(op.code, unix.PERF_COUNT_HW_CACHE_RESULT_ACCESS), op.many+" that reached "+cache.help),
				plain(cache.name+"-"+op.one+"-misses", cache.attr(op.code, unix.PERF_COUNT_HW_CACHE_RESULT_MISS), op.many+" that missed it"))
		}
	}
	return events
}

// flopEvents has raw codes, since perf has no name for floating-point work.
// Both vendors count a fused multiply-add as two operations.
func flopEvents(cpu CPU) []Event {
	const unknown = "goipm knows no event for floating-point operations on this processor; give a raw code or libpfm4's name"
	all := Event{Name: "flops", Help: "floating-point operations"}
	double := Event{Name: "flops-double", Help: "those in double precision"}
	single := Event{Name: "flops-single", Help: "those in single precision"}
	masked := func(event, mask, weight uint64) Term {
		return Term{Code{Type: unix.PERF_TYPE_RAW, Config: mask<<8 | event}, weight}
	}
	switch {
	case cpu.isBroadwell(), cpu.isSkylake(), cpu.isIceLake(), cpu.isRapids():
		// The mask's bits are double and single in turn, for scalars and then 128, 256 and 512 bits.
		arithmetic := func(mask, lanes uint64) Term { return masked(0xc7, mask, lanes) }
		all.Terms = []Term{arithmetic(0x03, 1), arithmetic(0x04, 2), arithmetic(0x18, 4)}
		double.Terms = []Term{arithmetic(0x01, 1), arithmetic(0x04, 2), arithmetic(0x10, 4)}
		single.Terms = []Term{arithmetic(0x02, 1), arithmetic(0x08, 4), arithmetic(0x20, 8)}
		if cpu.isBroadwell() {
			all.Terms = append(all.Terms, arithmetic(0x20, 8))
			break
		}
		all.Terms = append(all.Terms, arithmetic(0x60, 8), arithmetic(0x80, 16))
		double.Terms = append(double.Terms, arithmetic(0x40, 8))
		single.Terms = append(single.Terms, arithmetic(0x80, 16))
	case cpu.isFirstZen():
		all.Terms, double.Terms, single.Terms = []Term{masked(0x03, 0xff, 1)}, []Term{masked(0x03, 0xf0, 1)}, []Term{masked(0x03, 0x0f, 1)}
	case cpu.isZen(0x1a):
		// The mask's low bits are the four operations. Its top three are a number: scalar or packed, single or double.
		ofType := func(number uint64) Term { return masked(0x03, number<<5|0x0f, 1) }
		all.Terms, double.Terms, single.Terms = []Term{ofType(0)}, []Term{ofType(4), ofType(5)}, []Term{ofType(2), ofType(3)}
	case cpu.isZen(0x17, 0x19):
		all.Terms = []Term{masked(0x03, 0x0f, 1)}
		double.Absent = "this processor counts both precisions together; use flops"
		single.Absent = double.Absent
	default:
		all.Absent, double.Absent, single.Absent = unknown, unknown, unknown
	}
	return []Event{all, double, single}
}
