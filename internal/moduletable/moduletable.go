// Package moduletable is the one list of goipm's modules. The runtime and the
// settings know a module only as a row of it.
package moduletable

import (
	"slices"

	"goipm/internal/modules/flow"
	"goipm/internal/modules/gpu"
	"goipm/internal/modules/intervals"
	"goipm/internal/modules/loops"
	"goipm/modules"
	"goipm/modules/counters"
	"goipm/modules/mpi"
	"goipm/modules/openmp"
	"goipm/modules/posixio"
	"goipm/modules/sampler"
	"goipm/modules/self"
	"goipm/modules/trace"
	"goipm/record/event"
	"goipm/report/profile"
)

// Row describes one module.
type Row struct {
	Name  string
	Alias string // another name in IPM_MODULES
	Bit   uint32 // in the state file's header
	New   func() modules.Module

	Default  bool   // it runs unless IPM_MODULES leaves it out
	Setting  string // a variable that switches it on, whatever IPM_MODULES says
	Needs    uint32 // the modules without which that variable does nothing
	Unlisted bool   // the manual offers only that variable
}

// Rows returns the modules, in the order in which they run.
func Rows() []Row {
	return []Row{
		{Name: profile.ModuleMPI, Bit: event.ModuleMPI, New: mpi.New, Default: true},
		{Name: profile.ModuleOpenMP, Alias: "omp", Bit: event.ModuleOpenMP, New: openmp.New, Default: true},
		{Name: profile.ModuleIO, Alias: "io", Bit: event.ModuleIO, New: posixio.New, Default: true},
		{Name: profile.ModuleCounters, Bit: event.ModuleCounters, New: counters.New, Default: true},
		{Name: profile.ModuleIntervals, Bit: event.ModuleIntervals, New: intervals.New, Default: true},
		{Name: profile.ModuleGPU, Bit: event.ModuleGPU, New: gpu.New, Default: true},
		{Name: profile.ModuleSampler, Bit: event.ModuleSampler, New: sampler.New, Default: true, Setting: "IPM_SAMPLE"},
		{Name: profile.ModuleLoops, Bit: event.ModuleLoops, New: loops.New, Default: true},
		{Name: profile.ModuleTrace, Bit: event.ModuleTrace, New: trace.New, Setting: "IPM_TRACE", Needs: event.ModuleMPI, Unlisted: true},
		{Name: profile.ModuleFlow, Bit: event.ModuleFlow, New: flow.New, Setting: "IPM_FLOW", Needs: event.ModuleMPI, Unlisted: true},
		{Name: profile.ModuleSelf, Bit: event.ModuleSelf, New: self.New, Default: true},
	}
}

// Find returns the module with a name or alias.
func Find(name string) (Row, bool) {
	rows := Rows()
	if i := slices.IndexFunc(rows, func(row Row) bool { return name != "" && (row.Name == name || row.Alias == name) }); i >= 0 {
		return rows[i], true
	}
	return Row{}, false
}
