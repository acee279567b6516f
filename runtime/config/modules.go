package config

import (
	"fmt"
	"strings"

	"goipm/internal/moduletable"
)

func defaultModules() (bits uint32) {
	for _, row := range moduletable.Rows() {
		if row.Default {
			bits |= row.Bit
		}
	}
	return bits
}

// ModuleNames returns what IPM_MODULES may list.
func ModuleNames() (names []string) {
	for _, row := range moduletable.Rows() {
		if !row.Unlisted {
			names = append(names, row.Name)
		}
	}
	return names
}

// ModuleBit returns a module's bit in the state file's header, or 0 for an unknown name.
func ModuleBit(name string) uint32 {
	if name == "all" {
		return defaultModules()
	}
	row, _ := moduletable.Find(name)
	return row.Bit
}

// withAsked adds the modules whose own variables ask for them.
func withAsked(modules uint32, asks func(variable string) bool) uint32 {
	for _, row := range moduletable.Rows() {
		if row.Setting != "" && asks(row.Setting) && modules&row.Needs == row.Needs {
			modules |= row.Bit
		}
	}
	return modules
}

func readModules(list string) (modules uint32, complaint string) {
	var on, off uint32
	for _, word := range strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' }) {
		name, without := strings.CutPrefix(word, "-")
		bit := ModuleBit(name)
		switch {
		case bit == 0:
			return defaultModules(), fmt.Sprintf("IPM_MODULES=%q is not valid: there is no module %q; use %s. Going on with the default",
				list, name, strings.Join(ModuleNames(), ", "))
		case without:
			off |= bit
		default:
			on |= bit
		}
	}
	if on == 0 {
		on = defaultModules()
	}
	return on &^ off, ""
}
