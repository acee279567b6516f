package perfevent

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func processors() map[string]CPU {
	return map[string]CPU{
		"Skylake": skylake(), "Ivy Bridge": {Intel, 6, 0x3e}, "Xeon Phi": {Intel, 6, 0x57}, "unknown": {},
		"Zen": {AMD, 0x17, 1}, "Zen 3": {AMD, 0x19, 1}, "Zen 5": {AMD, 0x1a, 2},
		"Neoverse V2": armCPU(0x410fd4f0), "A64FX": armCPU(0x461f0010), "ThunderX2": armCPU(0x431f0af1), "AmpereOne": armCPU(0xc00fac30),
	}
}

// spelt gives an event's name and each of its codes as type/config.
func spelt(event Event) string {
	if event.Absent != "" {
		return "refused"
	}
	text := event.Name
	for _, term := range event.Terms {
		text += fmt.Sprintf(" %d/%x", term.Type, term.Config)
	}
	return text
}

// The generic codes are perf's, and the raw ones libpfm4's.
func TestEventsAreNamedForWhatTheProcessorCounts(t *testing.T) {
	for processor, events := range map[string]map[string]string{
		"Skylake": {
			"PAPI_L3_TCM": "cache-misses 0/3", "PAPI_LD_INS": "L1-dcache-loads 3/0", "PAPI_L1_DCA": "L1-dcache-accesses 3/0 3/100",
			"PAPI_L2_DCM": "L2-dcache-misses 4/2124 4/2224",
		},
		"Ivy Bridge": {"PAPI_L3_TCM": "cache-misses 0/3", "PAPI_L2_DCM": "refused"},
		"Xeon Phi":   {"PAPI_L3_TCM": "refused", "cache-misses": "cache-misses 0/3"},
		"unknown":    {"PAPI_L3_TCA": "refused", "PAPI_L1_DCA": "refused"},
		"Zen":        {"stalled-cycles-backend": "stalled-cycles-backend 0/8", "PAPI_DP_OPS": "flops-double 4/f003"},
		"Zen 3":      {"PAPI_DP_OPS": "refused", "PAPI_FP_OPS": "flops 4/f03", "PAPI_RES_STL": "refused"},
		"Zen 5": {
			"cache-misses": "L2-misses 0/3", "cache-references": "L2-references 0/2", "PAPI_L3_TCM": "refused", "PAPI_L3_LDM": "refused",
			"LLC-loads": "refused", "PAPI_LD_INS": "loads 4/529", "PAPI_SR_INS": "stores 4/629", "PAPI_L1_DCR": "refused",
			"L1-dcache-loads": "L1-dcache-accesses 3/0", "PAPI_L1_DCA": "L1-dcache-accesses 3/0", "PAPI_L1_DCM": "L1-dcache-misses 3/10000",
			"PAPI_L2_DCM": "L2-dcache-misses 4/864", "PAPI_L1_ICM": "L1-icache-load-misses 4/1060", "PAPI_TLB_DM": "L2-dTLB-misses 3/10003",
			"PAPI_FP_OPS": "flops 4/f03", "PAPI_DP_OPS": "flops-double 4/8f03 4/af03", "PAPI_SP_OPS": "flops-single 4/4f03 4/6f03",
		},
		"Neoverse V2": {
			"cache-misses": "L1-dcache-misses 0/3", "L1-dcache-load-misses": "L1-dcache-misses 0/3", "PAPI_L1_DCA": "L1-dcache-accesses 0/2",
			"PAPI_L3_TCM": "refused", "PAPI_LD_INS": "loads 4/70", "PAPI_L2_DCM": "L2-misses 4/17", "LLC-loads": "LLC-loads 3/2",
		},
		"A64FX":     {"PAPI_L2_DCM": "refused", "PAPI_SR_INS": "stores 4/71"},
		"ThunderX2": {"cache-misses": "L1-dcache-misses 0/3", "PAPI_L1_DCM": "L1-dcache-misses 0/3", "PAPI_LD_INS": "L1-dcache-loads 3/0"},
		"AmpereOne": {"cache-references": "L1-dcache-accesses 0/2", "PAPI_LD_INS": "refused", "PAPI_L3_TCA": "refused"},
	} {
		for name, want := range events {
			choice := Choose(name, Catalogue(processors()[processor]), nil)
			if len(choice.Events) != 1 || spelt(choice.Events[0]) != want {
				t.Errorf("%s on %s: got %+v, want %s", name, processor, choice, want)
			}
		}
	}
}

func TestSetsHaveOnlyTheCachesThatTheProcessorCounts(t *testing.T) {
	for processor, want := range map[string]string{
		"Skylake":     "cache-references cache-misses L1-dcache-loads L1-dcache-load-misses LLC-loads LLC-load-misses dTLB-load-misses",
		"Zen":         "L2-references L2-misses L1-dcache-accesses L1-dcache-misses L2-dcache-misses L2-dTLB-misses",
		"Zen 5":       "L2-references L2-misses L1-dcache-accesses L1-dcache-misses L2-dcache-misses memory-fills L2-dTLB-misses",
		"Neoverse V2": "L2-references L2-misses L1-dcache-accesses L1-dcache-misses LLC-loads LLC-load-misses L1-dTLB-misses",
	} {
		got := names(Choose("cache,memory", Catalogue(processors()[processor]), nil).Events)
		if want = "instructions cycles task-clock " + want + " page-faults major-faults"; got != want {
			t.Errorf("%s: got %s, want %s", processor, got, want)
		}
	}
}

func TestEveryNameHasOneMeaningOnEveryProcessor(t *testing.T) {
	for processor, cpu := range processors() {
		meanings := map[string]int{}
		for _, event := range Catalogue(cpu) {
			for _, name := range append([]string{event.Name}, event.Aliases...) {
				meanings[strings.ToLower(name)]++
			}
			if (len(event.Terms) == 0) == (event.Absent == "") && event.Name != ContextSwitches {
				t.Errorf("%s: want either codes or a reason, got %+v", processor, event)
			}
		}
		for _, event := range slices.Concat(Catalogue(skylake()), Catalogue(cpu)) {
			for _, name := range append([]string{event.Name}, event.Aliases...) {
				if count := meanings[strings.ToLower(name)]; count != 1 {
					t.Errorf("%s: %s has %d meanings", processor, name, count)
				}
			}
		}
	}
}
