package loops

import (
	"strings"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// Ticks are nanoseconds here.
const us, ms = 1000, 1000_000

// program is a simulated rank.
type program struct {
	module    *Module
	file      *statefile.State
	thread    *event.Thread
	frames    statefile.Frames
	depth     int
	batch     uint32
	now       uint64
	addresses map[string]uint64
	paths     map[uint64]uint64 // by the word of their frame
}

// newProgram keeps depth frames of a path, and drains every batch events.
func newProgram(depth int, batch uint32) *program {
	p := &program{module: &Module{}, file: statefile.InMemory(), depth: depth, batch: batch, now: ms, addresses: map[string]uint64{}, paths: map[uint64]uint64{}}
	*p.file.Header = event.Header{Flags: event.FlagMPI, Modules: event.ModuleMPI, Opened: p.now, Latest: event.Instant{Ticks: 1e9, Nanos: 1e9}}
	p.thread = statefile.As[event.Thread](p.file.Add(event.SectionThread, 0, statefile.SizeOf[event.Thread]()))
	if depth > 1 {
		p.frames = p.file.AddFrames(depth)
	}
	p.module.Start(&modules.Process{State: p.file})
	p.module.Open(p.thread)
	return p
}

// site returns the event's site for a path such as "main/step/Allreduce". Each name is a call site.
func (p *program) site(path string) (site uint64) {
	names := strings.Split(path, "/")
	if len(names) > p.depth {
		names, site = names[len(names)-p.depth:], event.Cut
	}
	for _, name := range names {
		if p.addresses[name] == 0 {
			p.addresses[name] = 0x400000 + 16*uint64(len(p.addresses))
		}
		if p.depth == 1 {
			return p.addresses[name]
		}
		word := p.addresses[name] | site<<event.FrameSiteBits
		if p.paths[word] == 0 {
			p.frames[len(p.paths)] = word
			p.paths[word] = event.FirstFrame + uint64(len(p.paths))
		}
		site = p.paths[word]
	}
	return site
}

func (p *program) work(ticks uint64) { p.now += ticks }

// call makes a call at each path. Its function is the last name, up to a dot.
func (p *program) call(paths ...string) { p.wait(500, paths...) }

// wait is call for calls that last so many ticks.
func (p *program) wait(ticks uint64, paths ...string) {
	for _, path := range paths {
		name, _, _ := strings.Cut(path[strings.LastIndex(path, "/")+1:], ".")
		id, _ := mpicall.Find("MPI_" + name)
		e := event.Event{Start: p.now + 100, End: p.now + 100 + ticks, Site: p.site(path), Call: uint16(id)}
		if name == "Iprobe" {
			e.Flow = event.FindsNothing
		}
		p.now = e.End
		p.add(e)
		if name == "Wait" { // the site is that of the posting
			e.Role, e.Site = event.Settles, p.site("posted/Irecv.elsewhere")
			p.add(e)
		}
	}
}

func (p *program) add(e event.Event) {
	p.thread.Events[p.thread.Used] = e
	if p.thread.Used++; p.thread.Used == p.batch {
		p.thread.Drains++
		p.module.Batch(p.thread, p.thread.Buffered())
		p.thread.Used, p.thread.Drains = 0, p.thread.Drains+1
	}
}

// exchange swaps with so many neighbours, at the same three sites below a path.
func (p *program) exchange(path string, neighbours int) {
	for range neighbours {
		p.call(path+"/Irecv", path+"/Send", path+"/Wait")
	}
}

// loops collects as goipm recover does: with a new module, and without a last drain.
func (p *program) loops() *profile.Loops {
	rank := &profile.Rank{}
	New().Collect(&modules.Collection{State: p.file, Rank: rank, End: p.now})
	return rank.Loops
}

// solverStep has a solver of a varying count in a function of its own.
func (p *program) solverStep(step int) {
	p.work(ms)
	p.call("loop/Sendrecv")
	for range 6 + step%7 {
		p.work(200 * us)
		p.call("loop/solve/Sendrecv.inner", "loop/solve/Allreduce.dot")
	}
	p.call("loop/Allreduce")
}

// dynamics is a run of molecular dynamics, whose neighbour lists are rebuilt in place of an exchange.
func (p *program) dynamics(steps int, rebuilds func(step int) bool) {
	p.call("input/Bcast.length", "input/Bcast.line")
	p.exchange("input/run/setup/borders", 6)
	for step := 1; step <= steps; step++ {
		if rebuilds(step) {
			p.call("input/run/verlet/migrate/Sendrecv")
			p.exchange("input/run/verlet/borders", 6)
			p.work(3 * ms)
		} else {
			p.exchange("input/run/verlet/forward", 6)
		}
		p.work(ms)
		p.exchange("input/run/verlet/reverse", 6)
		if step%50 == 0 || step == steps {
			p.call("input/run/verlet/thermo/Allreduce.heat", "input/run/verlet/thermo/Allreduce.pressure")
		}
	}
	p.call("input/run/finish/Allreduce.times")
}
