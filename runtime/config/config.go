// Package config reads the IPM_ variables. Its table is the one description of
// them; it prints nothing and reads no file.
package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goipm/record/event"
)

// Setting describes one variable.
type Setting struct {
	Name    string
	Values  []string // the valid words, the default first; nil for free text
	Default string   // for people, where Values does not say it
	Help    string
}

// Settings returns every variable that the library reads.
func Settings() []Setting {
	flag := []string{"0", "1"}
	return []Setting{
		{"IPM_REPORT", []string{"terse", "full", "none"}, "", "the banner, on rank 0's stdout; without MPI, on stderr"},
		{"IPM_LOG", []string{"full", "terse", "none"}, "", "the XML log; a terse one has no table entries"},
		{"IPM_LOG_LIMIT", nil, "1MB for one rank, down to 100kB from 64 on", "the log's size for each rank, past which details are merged, or `none`"},
		{"IPM_LOGDIR", nil, "the current folder", "the log's folder"},
		{"IPM_OUTFILE", nil, "user, program, time and run", "the log's name; `.ipm.xml` is added if it is missing"},
		{"IPM_GZIP", flag, "", "compress the log, and add `.gz` to its name"},
		{"IPM_LOGWRITER", []string{"auto", "serial", "parallel"}, "", "rank 0 writes the log, or up to 32 ranks write pieces of it; `auto` goes by the job's size"},
		{"IPM_NESTED_REGIONS", flag, "", "report regions inside regions; otherwise they count as their top-level region"},
		{"IPM_NVTX", []string{"auto", "1", "0"}, "", "NVTX's ranges are regions; `auto` leaves out those of named domains, which libraries use"},
		{"IPM_KOKKOS", []string{"0", "1", "old"}, "", "Kokkos's regions and kernels are regions; `old` is for a Kokkos before 3.7 that is no shared library"},
		{"IPM_HPCNAME", nil, "the architecture", "the machine's name in the log"},
		{"IPM_MODULES", nil, "all", "the modules to run, comma-separated: " + strings.Join(ModuleNames(), ", ") + "; `-name` leaves one out"},
		{"IPM_PATHS", nil, "32", "the most frames of an MPI call's path, up to 128; 1 gives call sites only"},
		{"IPM_TIME_POLLS", flag, "", "time every poll; otherwise the time of brief empty ones may be an estimate"},
		{"IPM_HPM", nil, "instructions, cycles and the software events", "events or sets to count, comma-separated, or `none`"},
		{"IPM_SAMPLE", nil, "about 100 at first, falling to 3", "call-stack samples per second; `0` for none"},
		{"IPM_GPU", []string{"summary", "kernels", "none"}, "", "each GPU's utilisation, memory and energy; or its kernels, copies and idle time too"},
		{"IPM_TRACE", flag, "", "also write a journal of every MPI call, for an exact replay"},
		{"IPM_TRACE_LIMIT", nil, "1GB", "the size at which a rank's journal ends"},
		{"IPM_FLOW", flag, "", "also record which MPI call follows which, and each rank's sequence of calls, in the log"},
		{"IPM_STATEDIR", nil, "a private folder in `/dev/shm`", "where each rank keeps its state file; use node-local storage"},
		{"IPM_ALL_RANKS", flag, "", "every rank loads the library, so gather even under a launcher that cannot confirm it"},
		{"IPM_OFF", flag, "", "profile nothing"},
		{"IPM_ONLY_MPI", flag, "", "profile nothing that does not use MPI"},
		{"IPM_DEBUG", flag, "", "say on stderr what was loaded and why, on every rank"},
	}
}

// Config is the settings of one process.
type Config struct {
	Report, Log, LogWriter string // one of the setting's Values
	LogDir, OutFile        string
	Machine                string
	Run                    string // set by goipm run, which finds the log by it
	Gzip, Nested, Debug    bool
	LogLimit               int    // bytes for each rank; 0 for the default, and math.MaxInt for none
	Modules                uint32 // event.Module bits
}

// Read reads the settings. Each complaint is one line about a bad value, for which the default was used.
func Read(getenv func(string) string) (config Config, complaints []string) {
	words := map[string]string{}
	for _, setting := range Settings() {
		if setting.Values == nil {
			continue
		}
		word, ok := setting.choose(getenv(setting.Name))
		if !ok {
			complaints = append(complaints, fmt.Sprintf("%s=%s is not valid; use %s. Going on with %s",
				setting.Name, strconv.Quote(getenv(setting.Name)), strings.Join(setting.Values, ", "), word))
		}
		words[setting.Name] = word
	}
	modules, complaint := readModules(getenv("IPM_MODULES"))
	if complaint != "" {
		complaints = append(complaints, complaint)
	}
	limit, err := ReadLogLimit(getenv)
	if err != nil {
		complaints = append(complaints, err.Error()+". Going on with the default")
	}
	modules = withAsked(modules, func(variable string) bool {
		word, isChoice := words[variable]
		return word == "1" || !isChoice && getenv(variable) != ""
	})
	switch words["IPM_GPU"] { // as goipm_gpu_mode has it
	case "kernels":
		modules |= event.ModuleGPU
	case "none":
		modules &^= event.ModuleGPU
	}
	return Config{
		Report: words["IPM_REPORT"], Log: words["IPM_LOG"], LogWriter: words["IPM_LOGWRITER"],
		LogDir: getenv("IPM_LOGDIR"), OutFile: getenv("IPM_OUTFILE"), Machine: getenv("IPM_HPCNAME"),
		Run:  getenv(RunVariable),
		Gzip: words["IPM_GZIP"] == "1", Nested: words["IPM_NESTED_REGIONS"] == "1", Debug: words["IPM_DEBUG"] == "1",
		Modules: modules, LogLimit: limit,
	}, complaints
}

// RunVariable is set by goipm run to its process ID, a dash and a random word.
const RunVariable = "IPM_RUN"

func (s Setting) choose(text string) (word string, ok bool) {
	word = strings.ToLower(strings.TrimSpace(text))
	switch word { // goipm_setting_is_on takes the same words
	case "":
		return s.Values[0], true
	case "on", "yes", "true":
		word = "1"
	case "off", "no", "false":
		word = "0"
	}
	if slices.Contains(s.Values, word) {
		return word, true
	}
	return s.Values[0], false
}
