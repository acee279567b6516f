package config

import (
	"fmt"
	"strings"

	"goipm/record/event"
)

const defaultModules = event.ModuleMPI | event.ModuleOpenMP | event.ModuleIO | event.ModuleCounters | event.ModuleSelf

// ModuleNames returns what IPM_MODULES may list.
func ModuleNames() []string {
	return []string{"mpi", "openmp", "posixio", "counters", "sampler", "self"}
}

// ModuleBit returns a module's bit in the state file's header, or 0 for an unknown name.
func ModuleBit(name string) uint32 {
	switch name {
	case "mpi":
		return event.ModuleMPI
	case "openmp", "omp":
		return event.ModuleOpenMP
	case "posixio", "io":
		return event.ModuleIO
	case "counters":
		return event.ModuleCounters
	case "sampler":
		return event.ModuleSampler
	case "self":
		return event.ModuleSelf
	case "trace":
		return event.ModuleTrace
	case "all":
		return defaultModules
	}
	return 0
}

func readModules(list string) (modules uint32, complaint string) {
	var on, off uint32
	for _, word := range strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' }) {
		name, without := strings.CutPrefix(word, "-")
		bit := ModuleBit(name)
		switch {
		case bit == 0:
			return defaultModules, fmt.Sprintf("IPM_MODULES=%q is not valid: there is no module %q; use %s. Going on with the default",
				list, name, strings.Join(ModuleNames(), ", "))
		case without:
			off |= bit
		default:
			on |= bit
		}
	}
	if on == 0 {
		on = defaultModules
	}
	return on &^ off, ""
}
