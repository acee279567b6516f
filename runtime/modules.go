package runtime

import (
	"fmt"
	"sync/atomic"

	"goipm/internal/moduletable"
	"goipm/modules"
)

// failedNote holds a moduleFailure, so that a recovery too leaves the module out.
const failedNote = "failed"

type moduleFailure struct{ Module, Cause string }

// running is a module of the table.
type running struct {
	modules.Module
	name   string
	on     bool
	failed *atomic.Bool
	// batches is the module again, or nil. Each drain would otherwise search Go's table of interfaces, which is out of the cache by then.
	batches modules.BatchWatcher
}

// makeModules returns the modules of the rows, of which those whose bits are set are on.
func makeModules(rows []moduletable.Row, bits uint32) []running {
	made := make([]running, len(rows))
	for i, row := range rows {
		made[i] = running{Module: row.New(), name: row.Name, on: bits&row.Bit != 0, failed: new(atomic.Bool)}
		made[i].batches, _ = made[i].Module.(modules.BatchWatcher)
	}
	return made
}

// each calls do for every module that is on and is an M.
func each[M any](r *Runtime, do func(M)) {
	for i := range r.modules {
		tell(r, &r.modules[i], do)
	}
}

// tell calls do if the module is on and is an M.
func tell[M any](r *Runtime, m *running, do func(M)) {
	if module, ok := m.Module.(M); ok {
		r.guard(m, func() { do(module) })
	}
}

// guard runs a step of a module that is on. If it panics the module is switched off, and the others go on.
func (r *Runtime) guard(m *running, step func()) {
	if m.on && !m.failed.Load() {
		if failure := attempt(step); failure != nil {
			r.switchOff(m, failure)
		}
	}
}

func (r *Runtime) switchOff(m *running, failure any) {
	if !m.on || m.failed.Swap(true) {
		return
	}
	r.state.Note(failedNote, moduleFailure{m.name, fmt.Sprint(failure)})
	r.say("the %s module failed and is switched off: %v", m.name, failure)
	if stopper, ok := m.Module.(modules.Stopper); ok {
		attempt(stopper.Stop)
	}
}

// Abandon switches every module off, after a failure outside them has cost them their events.
func (r *Runtime) Abandon(failure any) {
	for i := range r.modules {
		r.switchOff(&r.modules[i], failure)
	}
}

// attempt returns what step panicked with, or nil.
func attempt(step func()) (failure any) {
	defer func() { failure = recover() }()
	step()
	return nil
}
