package runtime

import (
	"sync/atomic"

	"goipm/modules"
	"goipm/modules/counters"
	"goipm/modules/mpi"
	"goipm/modules/openmp"
	"goipm/modules/posixio"
	"goipm/modules/sampler"
	"goipm/modules/self"
	"goipm/modules/trace"
	"goipm/record/event"
)

// running is a module that is switched on.
type running struct {
	modules.Module
	name   string
	bit    uint32
	failed *atomic.Bool
}

// startModules returns the modules whose bits are set, in the order in which they run.
func startModules(bits uint32) []running {
	var started []running
	for _, m := range []struct {
		name string
		bit  uint32
		make func() modules.Module
	}{
		{"mpi", event.ModuleMPI, mpi.New},
		{"openmp", event.ModuleOpenMP, openmp.New},
		{"posixio", event.ModuleIO, posixio.New},
		{"counters", event.ModuleCounters, counters.New},
		{"sampler", event.ModuleSampler, sampler.New},
		{"trace", event.ModuleTrace, trace.New},
		{"self", event.ModuleSelf, self.New},
	} {
		if bits&m.bit != 0 {
			started = append(started, running{m.make(), m.name, m.bit, new(atomic.Bool)})
		}
	}
	return started
}

// each calls do for every module that is an M. A module that panics is switched off, and the others go on.
func each[M any](r *Runtime, do func(M)) {
	for i := range r.modules {
		m := &r.modules[i]
		if module, ok := m.Module.(M); ok && !m.failed.Load() {
			if failure := attempt(func() { do(module) }); failure != nil {
				m.failed.Store(true)
				r.say("the %s module failed and is switched off: %v", m.name, failure)
			}
		}
	}
}

// attempt returns what step panicked with, or nil.
func attempt(step func()) (failure any) {
	defer func() { failure = recover() }()
	step()
	return nil
}
